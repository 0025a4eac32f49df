# Other code in the same backend: extensions that watch the executor, and numpy.
use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Utils;
use Recsys::Test;
use Test::More;

delete @ENV{qw(OMP_NUM_THREADS OPENBLAS_NUM_THREADS)};
my $node = new_node('main');
sql($node, shop_sql(1500, 1200, 20));
sql($node, train_sql());
sql($node, 'CREATE TABLE marks AS SELECT 0::float8 AS mark');
my $lists = lists($node);

sub is_available { return sql($node, "SELECT 1 FROM pg_available_extensions WHERE name = '$_[0]'"); }

sub preload
{
	$node->append_conf('postgresql.conf', "shared_preload_libraries = '$_[0]'");
	return $node->restart;
}

sub log_of
{
	my $offset = -s $node->logfile;

	sql($node, shift);
	return slurp_file($node->logfile, $offset);
}

SKIP:
{
	skip 'pgaudit is not installed', 5 unless is_available('pgaudit');
	preload('pgaudit');

	is(sql($node, "SET pgaudit.log = 'ddl'; SELECT count(*) FROM marks WHERE mark - 9 < shop.predict(1, 2)"),
		1, 'predict runs while pgaudit logs other statements');
	like(
		log_of("SET pgaudit.log = 'write'; SET pgaudit.log_rows = on; SET pgaudit.log_relation = on;
			UPDATE marks SET mark = shop.predict(1, 2)"),
		qr/AUDIT: .*WRITE,UPDATE,TABLE,public\.marks/,
		'an UPDATE that calls it keeps its audit record');
	like(
		log_of("SET pgaudit.log = 'read'; SET pgaudit.log_relation = on; $_"),
		qr/AUDIT: .*READ,SELECT,TABLE,public\.ratings,"SELECT user_id, item_id FROM/,
		"the rows that are read have a record of their own: $_")
	  for 'SELECT shop.predict(1, 2)', "SELECT recsys.retrain('shop')";
	is(lists($node), $lists, 'the lists are the same beside pgaudit');
}

preload('pg_stat_statements');
is(
	sql(
		$node, q{
		CREATE EXTENSION pg_stat_statements;
		SET pg_stat_statements.track = 'all';
		SELECT FROM shop.recommend(1, 0);
		SELECT calls, rows FROM pg_stat_statements WHERE query LIKE '%FROM shop.recsys_history WHERE%'
	}),
	'1|20',
	'pg_stat_statements counts the lookup of a history');
is(lists($node), $lists, 'the lists are the same beside it');

preload('');
like(
	log_of(
		q{LOAD 'auto_explain';
		SET auto_explain.log_min_duration = 0;
		SET auto_explain.log_nested_statements = on;
		SET auto_explain.log_analyze = on;
		SELECT shop.predict(1, 2)}),
	qr/Scan.* on ratings .*actual.* rows=20/,
	'auto_explain shows its plan');

SKIP:
{
	skip 'PL/Python with numpy is not installed', 6
	  unless is_available('plpython3u')
	  && $node->psql('postgres', 'CREATE EXTENSION plpython3u; DO $$import numpy$$ LANGUAGE plpython3u')
	  == 0;

	# With a number it sets the threads of the OpenBLAS that numpy uses, and it returns theirs.
	sql(
		$node, q{
		CREATE FUNCTION numpy_threads(wanted integer = NULL) RETURNS integer LANGUAGE plpython3u AS $$
import ctypes, numpy
blas = ctypes.CDLL("libopenblas.so.0")
if wanted:
    blas.openblas_set_num_threads(wanted)
return blas.openblas_get_num_threads()
$$;
		CREATE FUNCTION variable(name text) RETURNS boolean LANGUAGE plpython3u AS $$
import ctypes
return ctypes.CDLL(None).getenv(name.encode()) != 0
$$});
	my $options = '{"algorithm": "als", "factors": 256, "iterations": 2}';
	my $fit     = "SELECT md5(recsys.fit(user_id, item_id, '$options')) FROM orders";
	my $threads = sql($node, 'SELECT numpy_threads()');
	my $session = session($node);
	my $bytes   = $session->query($fit);

	is($session->query("SELECT variable('${_}_NUM_THREADS')"), 'f', "${_}_NUM_THREADS is left unset")
	  for qw(OMP OPENBLAS);
	is($session->query('SELECT numpy_threads()'), $threads, 'numpy has its threads after a training');
	$session->query('SELECT numpy_threads(3)');
	is($session->query($fit), $bytes, 'the threads of numpy do not change a model');
	is($session->query('SELECT numpy_threads()'), 3, 'and it keeps them');

	$session->error(
		"SET statement_timeout = '500ms';" . train_sql(options => '{"iterations": 100000}'));
	is($session->query('SET statement_timeout = 0; SELECT numpy_threads()'),
		3, 'also after a training that fails');
}

done_testing();
