# The cache files: who builds them, what notices damage, and when they go.
use strict;
use warnings FATAL => 'all';

use IPC::Run;
use PostgreSQL::Test::Utils;
use Recsys::Test;
use Test::More;

my $node = new_node('main', allows_streaming => 1, conf => 'max_worker_processes = 8');
my $train = train_sql(options => '{"factors": 64, "iterations": 2}');

sql($node, shop_sql(200, 4000, 20));
sql($node, $train);
my ($file) = image_files($node);
ok($file, 'training builds the file before anybody is served') or die;
my $lists = lists($node);
my $bytes = slurp_file($file);

sub zero_block
{
	my ($block) = @_;

	open my $handle, '+<', $file or die $!;
	seek $handle, 4096 * $block, 0;
	print $handle "\0" x 4096;
	return close $handle;
}

my $open = session($node);
for my $share (0, 0.02, 0.3, 0.6, 0.97)
{
	$open->query(lists_sql('shop'));
	zero_block(int($share * length($bytes) / 4096));
	my @readers = (sub { $open->query(lists_sql('shop')) }, sub { lists($node) });

	is_deeply([ map { $_->() } $share < 0.5 ? @readers : reverse @readers ],
		[ $lists, $lists ], "a block zeroed at $share is noticed by an open and a new connection");
	ok(slurp_file($file) eq $bytes, 'and the file is built again, as training built it');
}

$node->stop;
zero_block(20);
$node->start;
sql($node, "SELECT recsys.warm('shop')");
ok(slurp_file($file) eq $bytes, 'warm repairs a file after a restart');

# Advisory locks do not keep the processes of one query apart.
sql(
	$node, q{
	CREATE TABLE people WITH (parallel_workers = 4, fillfactor = 10) AS
	SELECT generate_series(1, 200) AS id;
	CREATE FUNCTION best(bigint) RETURNS bigint PARALLEL SAFE STABLE LANGUAGE plpgsql AS
	'BEGIN RETURN (SELECT sum(rank * item_id) FROM shop.recommend($1)); END'});
my $total    = 'SELECT sum(best(id)) FROM people';
my $serial   = sql($node, "SET max_parallel_workers_per_gather = 0; $total");
my @parallel = map {
	unlink image_files($node);
	sql($node,
		'SET max_parallel_workers_per_gather = 4; SET parallel_setup_cost = 0;'
		  . "SET parallel_leader_participation = off; $total");
} 1 .. 20;
is_deeply(\@parallel, [ ($serial) x 20 ], 'parallel workers that all miss the file give the same lists');

sub wait_for_workers
{
	my ($server) = @_;
	return $server->poll_query_until('postgres',
		"SELECT count(*) = 0 FROM pg_stat_activity WHERE backend_type ~ 'recsys'");
}

# A copy of the library, in which a package upgrade is played by changing the build's number.
wait_for_workers($node);
my ($build) = $file =~ /\.([0-9a-f]{8})$/;
my $library = PostgreSQL::Test::Utils::tempdir . '/recsys.so';
my $code    = slurp_file($node->config_data('--pkglibdir') . '/recsys.so');
my ($old_number, $new_number) = map { pack 'L', $_ } hex $build, hex($build) ^ 1;

append_to_file($library, $code);
sql($node, 'CREATE DATABASE upgraded TEMPLATE postgres');
$node->safe_psql('upgraded', "UPDATE pg_proc SET probin = '$library' WHERE probin ~ 'recsys'");
my $before = session($node, 'upgraded');
$before->query("LOAD '$library'");
unlink $library;
append_to_file($library, $code =~ s/\Q$old_number/$new_number/r);

sub builds { return join ' ', sort map { /\.([0-9a-f]{8})$/ } image_files($node, 'upgraded'); }

$before->query(lists_sql('shop'));
is(builds(), $build, 'a connection from before an upgrade writes under the old name');
lists($node, 'shop', 'upgraded');
is(builds(), join(' ', sort $build, sprintf '%08x', hex($build) ^ 1), 'and a later one its own file');

undef $before;
my @of_database = image_files($node, 'upgraded');
sql($node, 'DROP DATABASE upgraded WITH (FORCE)');
is(scalar(grep { -e } @of_database), 0, 'DROP DATABASE takes the files');

$node->backup('base');
my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($node, 'base', has_streaming => 1);
$standby->start;
is(scalar image_files($standby), 0, 'a base backup holds none');
sql($standby, "SELECT recsys.warm('shop')");
is(scalar image_files($standby), 1, 'warm builds one on a standby');

# This model takes many times the timeout to load.
sql(
	$node, q{
	SELECT FROM recsys.train($$SELECT 1 AS user_id, lpad(i::text, 4000, '0') AS item_id
		FROM generate_series(1, 25000) i$$, 'heavy', 'popular', history => $$SELECT 1 AS user_id,
		'' AS item_id$$)});
$node->wait_for_catchup($standby);

sub recovers
{
	my ($server, $name) = @_;
	my $call = "SET statement_timeout = '30ms'; SELECT FROM heavy.recommend(2, 1)";

	wait_until($name, sub { $server->psql('postgres', $call, stderr => \my $error) == 0 });
	wait_for_workers($server);
	return pass($name);
}

recovers($standby, 'readers with a short timeout recover on a standby');
unlink image_files($node);
$node->restart;
recovers($node, 'and after a restart');

# Only a worker that was of no help makes a reader finish the file itself.
my $hasty = session($node);
for my $round (1, 2)
{
	unlink image_files($node);
	wait_until('the mapping goes', sub { $hasty->maps !~ /recsys\.\d+/ });
	my $folder = $file =~ s{[^/]+$}{}r;

	$hasty->query("SET statement_timeout = '30ms'");
	$hasty->error('SELECT FROM heavy.recommend(2, 1)');
	is(scalar(grep { !/\.part/ } glob "$folder/recsys.*"), 0, "a timeout is heeded, round $round");
	$hasty->query('SET statement_timeout = 0; SELECT FROM heavy.recommend(2, 1)');
	wait_for_workers($node);
}
undef $hasty;

SKIP:
{
	skip 'transaction_timeout came with PostgreSQL 17', 1 if $node->pg_version < 17;
	unlink image_files($node);
	sql($node, "ALTER DATABASE postgres SET transaction_timeout = '30ms'");
	wait_until('a reader succeeds',
		sub { $node->psql('postgres', 'SELECT FROM heavy.recommend(2, 1)', stderr => \my $error) == 0 });
	$node->safe_psql('template1', 'ALTER DATABASE postgres RESET transaction_timeout');
	wait_for_workers($node);
	pass('and where a timeout ends their connections');
}
$standby->stop;
unlink image_files($node);
$node->append_conf('postgresql.conf', 'max_worker_processes = 0');
$node->restart;
recovers($node, 'and on a server that has no worker to spare');
$standby->start;

my $idle = session($node);
$idle->query('SELECT FROM heavy.recommend(2, 1)');
$idle->query('BEGIN');
$idle->error('SELECT 1 / 0') for 1, 2;
$idle->query('ROLLBACK');
like($idle->maps, qr/recsys\.\d+/, 'an idle connection keeps its model mapped');

my $dropper = session($node);
$dropper->query('BEGIN; LOCK heavy.recsys_model');
my $trainer = IPC::Run::start(plain_psql($node->connstr, "SELECT recsys.retrain('heavy')"),
	'2>', \my $refusal);
$node->poll_query_until('postgres', 'SELECT count(*) > 0 FROM pg_locks WHERE NOT granted');
$dropper->query('DROP SCHEMA heavy CASCADE; COMMIT');
$trainer->finish;
is(scalar image_files($node), 0, 'DROP SCHEMA takes the files, even while a training waits');
wait_until('the mapping goes', sub { $idle->maps !~ /recsys\.\d+/ });
is($idle->query(lists_sql('shop')), $lists, 'the idle connection lets go of it, and works on');

sql($node, "BEGIN; $train; SAVEPOINT s; $train; ROLLBACK TO s; $train; ROLLBACK");
sql($node, 'BEGIN;' . train_sql(model => 'brief', options => '{"iterations": 1}') . '; ROLLBACK');
is(scalar image_files($node), 0, 'a training that is rolled back leaves no file');

sql($node, $train);
sql($node, train_sql(algorithm => 'popular', source => 'TABLE orders LIMIT 4000') =~ s/'products'/''/r);
is(scalar image_files($node), 0, 'a small version takes the files of the large ones');
$node->wait_for_catchup($standby);
sql($standby, 'SELECT FROM shop.recommend(1)');
is(scalar image_files($standby), 0, 'a standby clears up at its next call');

sql($node, $train);
sql($node, 'DROP EXTENSION recsys CASCADE');
is(scalar image_files($node), 0, 'DROP EXTENSION takes the files');

done_testing();
