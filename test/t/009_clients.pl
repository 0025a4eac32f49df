# A hundred clients are served from one copy of a 200 MB model while it is retrained.
use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Utils;
use Recsys::Test;
use Test::More;

my $CLIENTS = 100;
my $node    = new_node('main', conf => "max_connections = 110\nrecsys.max_memory = 2GB");

sql(
	$node, q{
	CREATE TABLE orders AS SELECT i / 20 AS user_id, i AS item_id FROM generate_series(0, 409999) i;
	CREATE INDEX ON orders (user_id);
	ANALYZE orders});
cmp_ok(
	sql(
		$node, q{
		SELECT size FROM recsys.train('orders', 'shop', 'als',
			options => '{"factors": 128, "iterations": 1}')}
	),
	'>=',
	200 << 20,
	'the model takes 200 MB');

# A short list divides by zero, which pgbench reports.
my $script = $node->basedir . '/client.sql';
append_to_file($script, <<'END');
\set user random(0, 20000)
SELECT 1 / (count(*) = 10)::integer FROM shop.recommend(:user, 10);
\sleep 2 s
END

my $pgbench = IPC::Run::start(
	[
		'pgbench',        '--no-vacuum', '--protocol=prepared', "--client=$CLIENTS", '--time=600',
		"--file=$script", $node->connstr('postgres') . ' application_name=pgbench' ],
	'>',
	\my $report,
	'2>',
	\my $errors);

sub client_files
{
	my ($name) = @_;
	my @pids = split "\n",
	  sql($node, "SELECT pid FROM pg_stat_activity WHERE application_name = 'pgbench'");

	return map { slurp_file("/proc/$_/$name") } @pids;
}

sub wait_for_clients
{
	my $version = sql($node, 'SELECT id FROM shop.recsys_model WHERE version = 0') =~ s/-//gr;

	wait_until(
		'every client maps the served version',
		sub {
			sleep 1;
			$pgbench->pump_nb;
			die $errors if $errors;
			return $CLIENTS == grep { /$version/ } client_files('maps');
		});
	return;
}

wait_for_clients();
sql($node, "SELECT recsys.retrain('shop')") for 1 .. 3;
wait_for_clients();

my %inodes = map { $_ => 1 } map { /(\d+) +\S+pgsql_tmp\/recsys/g } client_files('maps');
my ($largest) = sort { $b <=> $a } map { /^RssAnon:\s*(\d+)/m } client_files('status');
is(scalar keys %inodes, 1, 'all clients map the same file, and no earlier one');
cmp_ok($largest,                  '<',  40 << 10, 'no client keeps a copy of its own');
cmp_ok(scalar image_files($node), '<=', 2,        'the cache holds two versions at most');

# pgbench takes the alarm for the end of its time.
$pgbench->signal('ALRM');
ok($pgbench->finish, 'no client got an error') or diag $errors;
like($report, qr/failed transactions: 0 /, 'or failed a transaction');

done_testing();
