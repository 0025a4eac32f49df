# Dump and restore by a role that is no superuser, and life after DROP EXTENSION.
use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Utils;
use Recsys::Test;
use Test::More;

my $node   = new_node('main');
my %models = (factors => 'als', neighbours => 'ease', users => 'user_knn', words => 'content');
my $dump   = PostgreSQL::Test::Utils::tempdir . '/dump';

sub as_owner
{
	my ($database, $sql) = @_;
	return $node->safe_psql($database, $sql, extra_params => ['--username=owner']);
}

sub all_lists
{
	my ($database) = @_;
	return { map { $_ => lists($node, $_, $database) } keys %models };
}

sql(
	$node, q{
	CREATE ROLE owner LOGIN;
	CREATE ROLE app;
	CREATE DATABASE original OWNER owner;
	CREATE DATABASE restored OWNER owner});
$node->safe_psql($_, 'CREATE EXTENSION recsys') for qw(original restored);

as_owner('original', shop_sql(200, 400, 20));
as_owner('original', train_sql(model => $_, algorithm => $models{$_})) for keys %models;
$models{described} = 'item_knn';
as_owner(
	'original', q{
	GRANT SELECT ON ratings, orders, products TO app;
	SELECT recsys.grant_usage('factors', 'app');
	INSERT INTO ratings SELECT user_id, item_id + 8, 3 FROM ratings WHERE item_id < 80;
	SELECT recsys.retrain('factors'), recsys.retrain('neighbours');
	SELECT recsys.rollback('neighbours');
	CREATE TABLE people AS SELECT user_id, user_id % 8 AS taste_id FROM generate_series(0, 200) user_id;
	SELECT recsys.train($$SELECT user_id, item_id, (rating > 3)::text AS event_type FROM ratings$$,
		'described', 'item_knn', options => '{"target": "true", "history": "stored"}', users => 'people');
	CREATE TABLE kept AS
	SELECT recsys.fit(user_id, item_id, '{"algorithm": "als"}') AS model FROM orders}
);

my $lists = all_lists('original');
my $models =
  'SELECT model, owner, version, pinned, attached, base_tables FROM recsys.models ORDER BY 1';
my $from_value = 'SELECT r.* FROM kept, recsys.recommend(model, 1) r';

$node->command_ok(
	[ 'pg_dump', '--username=owner', '--format=directory', '--jobs=2', "--file=$dump", 'original' ],
	'the owner dumps the database');
$node->command_ok(
	[ 'pg_restore', '--username=owner', '--jobs=4', '--exit-on-error', '--dbname=restored', $dump ],
	'the owner restores it in parallel');

is_deeply(all_lists('restored'), $lists, 'restored models give the same lists');
is(as_owner('restored', $models), as_owner('original', $models), 'versions and pins are restored');
is(as_owner('restored', $from_value), as_owner('original', $from_value),
	'so is a model as a value');
is($node->safe_psql('restored', 'SET ROLE app;' . lists_sql('factors')),
	$lists->{factors}, 'a role that was granted usage is still served');
like(
	($node->psql('restored', 'SET ROLE app;' . lists_sql('words')))[2],
	qr/permission denied/,
	'and not by another model');
is(as_owner('restored', "SELECT version FROM recsys.retrain('factors')"), 3, 'retraining works');
is(lists($node, 'factors', 'restored'), $lists->{factors}, 'and the same rows give the same lists');

my $bytes = q{
	SELECT md5(string_agg(bytes, '' ORDER BY version, part)), count(*) FROM factors.recsys_model};
my $before = as_owner('original', $bytes);

like(
	($node->psql('original', 'DROP EXTENSION recsys'))[2],
	qr/other objects depend on it/,
	'DROP EXTENSION is refused while there are models');
$node->safe_psql('original', 'DROP EXTENSION recsys CASCADE');
is(as_owner('original', $bytes), $before, 'with CASCADE it keeps every byte of a model');

$node->safe_psql('original', 'CREATE EXTENSION recsys');
as_owner('original', 'SELECT recsys.attach(model) FROM recsys.models');
is_deeply(all_lists('original'), $lists, 'attach brings back the same lists');
is($node->safe_psql('original', 'SET ROLE app;' . lists_sql('factors')),
	$lists->{factors}, 'with their grants');
is(as_owner('original', "SELECT version FROM recsys.retrain('factors')"), 3, 'and retraining');

done_testing();
