# Retraining night after night: what it leaves behind, and how a scheduler runs it.
use strict;
use warnings FATAL => 'all';

use IPC::Run;
use PostgreSQL::Test::Utils;
use Recsys::Test;
use Test::More;

my $node = new_node('main');
sql($node, shop_sql(200, 800, 20));
sql($node, train_sql(options => '{"factors": 64, "iterations": 1}'));

my ($trainer, $reader) = (session($node), session($node));
my $most_files = 0;

# VACUUM stands in for autovacuum, which would have all day.
sub pass_nights
{
	for (1 .. shift)
	{
		$trainer->query("SELECT recsys.retrain('shop'); VACUUM shop.recsys_model");
		$_->query(lists_sql('shop')) for $trainer, $reader;
		my $files = image_files($node);
		$most_files = $files if $files > $most_files;
	}
	return;
}

pass_nights(10);
my @memory = map { $_->status('RssAnon') } $trainer, $reader;
pass_nights(90);

is(sql($node, 'SELECT array_agg(version) FROM shop.recsys_versions'),
	'{99,100,101}', 'a hundred retrains leave the last three versions');
cmp_ok(sql($node, "SELECT pg_total_relation_size('shop.recsys_model') / size FROM recsys.models"),
	'<', 8, 'the table takes the room of a few versions');
is($most_files, 2, 'the cache never holds more than two files of the model');
cmp_ok($trainer->status('RssAnon') - $memory[0], '<', 4096, 'the trainer does not grow');
cmp_ok($reader->status('RssAnon') - $memory[1],  '<', 1024, 'a reader does not grow');
is(scalar(() = $reader->maps =~ /pgsql_tmp\/recsys/g), 1, 'a reader maps one version');

my $nightly = plain_psql($node->connstr('postgres'), "SELECT version FROM recsys.retrain('shop')");
command_like($nightly, qr/^102$/, 'psql exits with 0 after a retrain');

sql($node, 'CREATE TABLE saved AS TABLE ratings; DELETE FROM ratings WHERE user_id > 20');
command_checks_all($nightly, 1, [qr/^$/], [qr/has collapsed/], 'a refused retrain through psql');
is(sql($node, 'SELECT version FROM recsys.models'), 102, 'the refusal changes nothing');

SKIP:
{
	skip 'pg_cron is not installed', 3
	  unless sql($node, "SELECT 1 FROM pg_available_extensions WHERE name = 'pg_cron'");

	# Jobs connect by themselves, so they are told where this server is.  A job
	# for @reboot runs at once, where any other would wait for the next minute.
	$node->append_conf('postgresql.conf',
		"shared_preload_libraries = pg_cron\ncron.host = '@{[ $node->host ]}'");
	$node->restart;
	sql(
		$node, q{
		CREATE EXTENSION pg_cron;
		SELECT cron.schedule('@reboot', $$SELECT recsys.retrain('shop')$$)});

	my $run_job = sub {
		my $outcome = q{
			SELECT status, return_message FROM cron.job_run_details WHERE end_time IS NOT NULL};

		sql($node, 'TRUNCATE cron.job_run_details');
		$node->restart;
		wait_until('the job ends', sub { sql($node, $outcome) });
		return sql($node, $outcome);
	};

	like($run_job->(), qr/^failed\|.*has collapsed/, 'pg_cron records a refusal');
	sql($node, 'INSERT INTO ratings SELECT * FROM saved WHERE user_id > 20');
	like($run_job->(), qr/^succeeded/, 'pg_cron retrains');
	is(sql($node, 'SELECT version FROM recsys.models'), 103, 'and its version is served');
}

# A commit shows its rows a moment before the catalog caches hear of its views.
my $errors = '';

sub start_pgbench
{
	my ($clients, $script) = @_;
	my $file = PostgreSQL::Test::Utils::tempdir . '/script.sql';

	append_to_file($file, $script);
	return IPC::Run::start(
		[ 'pgbench', '-n', '-T8', "-c$clients", "-f$file", $node->connstr('postgres') ],
		'>', \my $output, '2>', sub { $errors .= shift });
}

my @benches = (
	start_pgbench(6, 'SELECT FROM shop.recommend(1, 1)'),
	start_pgbench(1, join '', map { "SELECT recsys.attach('shop', items => '$_');\n" } '', 'products'));
$_->finish for @benches;
is($errors, '', 'no reader fails while a catalogue comes and goes');

lists($node);
sql($node, "SELECT recsys.drop_model('shop')");
is(scalar image_files($node), 0, 'a dropped model leaves no file');

done_testing();
