# From release 1.0.0 to this one: before the update, by it, and through a dump.
use strict;
use warnings FATAL => 'all';

use Digest::SHA 'sha256_hex';
use PostgreSQL::Test::Utils;
use Recsys::Test;
use Test::More;

my $node = new_node('main');
my $old  = join '', map { slurp_file("test/fixtures/1.0.0/$_.sql") } qw(tables models);

is(
	sha256_hex(slurp_file($node->config_data('--sharedir') . '/extension/recsys--1.0.0.sql')),
	'93a4c91c5e61110c53d5290caca7f99210157985f57e473be9ca86ab448e75a9',
	'the script of 1.0.0 is as it was released');

sub create_database
{
	my ($name, $script) = @_;

	sql($node, "CREATE DATABASE $name");
	$node->safe_psql($name, $script);
	return sub { $node->safe_psql($name, shift) };
}

my $same_lists = 'SELECT count(*) FROM old_answers.served WHERE served(model) = answers';

sql($node, 'CREATE ROLE clerk; CREATE ROLE keeper; CREATE ROLE analyst');
my $restored = create_database('restored', "CREATE EXTENSION recsys; $old");
is($restored->($same_lists), 4, 'a dump of 1.0.0 restores, and gives the same lists');

my $live = create_database('live', "CREATE EXTENSION recsys VERSION '1.0.0'; $old");
is($live->($same_lists), 4, 'so does a database that has not been updated');
is(
	$live->(
		q{BEGIN;
		SELECT sum(r.version) FROM recsys.models m, recsys.retrain(m.model) r;
		SELECT recsys.rollback('old_auto');
		SELECT recsys.detach('old_auto'), recsys.attach('old_auto');
		SELECT version FROM recsys.train('orders', 'old_user_knn', 'als', replace => true);
		SELECT version FROM recsys.train('orders', 'new', 'ease', 'products');
		SELECT count(*) FROM new.recommend(1, 3);
		SELECT count(*) FROM recsys.compare('orders', '{als}');
		SELECT count(*) > 0 FROM recsys.evaluate('orders', 'new');
		SELECT recsys.drop_model('new');
		ROLLBACK}),
	"8\n1\n|\n3\n1\n3\n2\nt\n",
	'where models are still trained, measured and managed');
is(
	$live->(
		q{BEGIN;
		SELECT version FROM recsys.train($$SELECT user_id, item_id, 'view' AS event_type FROM orders
			UNION ALL SELECT user_id, item_id, 'buy' FROM orders$$, 'new', 'ease', options => '{"target": "buy"}');
		SELECT count(*) FROM new.recommend(1, 3);
		ROLLBACK}),
	"1\n3",
	'with kinds of event too');

# One model has passed to another owner and lost a function, and one has lost its rows.
$live->(
	q{REVOKE EXECUTE ON FUNCTION recsys.train, recsys.attach, recsys.compare FROM PUBLIC;
	GRANT EXECUTE ON FUNCTION recsys.train TO analyst;
	ALTER DEFAULT PRIVILEGES GRANT EXECUTE ON FUNCTIONS TO analyst;
	SELECT format('ALTER FUNCTION %s OWNER TO keeper', oid::regprocedure)
	FROM pg_proc WHERE pronamespace = 'old_auto'::regnamespace \gexec
	DROP FUNCTION old_auto.audience;
	SELECT FROM recsys.train('orders', 'emptied', 'popular');
	TRUNCATE emptied.recsys_model;
	CREATE SCHEMA unrelated CREATE TABLE recsys_model (x integer);
	ALTER DEFAULT PRIVILEGES REVOKE EXECUTE ON FUNCTIONS FROM analyst});
is($node->psql('live', 'ALTER EXTENSION recsys UPDATE', stderr => \my $messages), 0, 'the update runs');
is($messages, '', 'without a word');
is($live->($same_lists), 4, 'the lists stay the same');
is($live->('SELECT count(*) FROM old_answers.front_page'), 3, 'and a view of one still works');

my $privileges = q{
	SELECT proname, proowner::regrole, proacl FROM pg_proc
	WHERE oid IN ('old_auto.audience'::regproc, 'recsys.train'::regproc,
		'recsys.attach'::regproc, 'recsys.compare'::regproc)
	ORDER BY 1};
my $expected = join "\n", 'attach|ROOT|{ROOT=X/ROOT}', 'audience|keeper|{keeper=X/keeper,clerk=X/keeper}',
  'compare|ROOT|{ROOT=X/ROOT}', 'train|ROOT|{ROOT=X/ROOT,analyst=X/ROOT}';
my $superuser = sql($node, 'SELECT current_user');

is($live->($privileges) =~ s/$superuser/ROOT/gr,
	$expected, 'a missing function is back with the owner and grants of the others');

my ($dump) = run_command([ 'pg_dump', $node->connstr('live') ]);
my $copy = create_database('copy', $dump);
is($copy->($privileges) =~ s/$superuser/ROOT/gr,
	$expected, 'it is no member of the extension, so a dump holds it, and all those grants');
is($copy->($same_lists), 4, 'and gives the same lists');

is( $live->(
		q{SELECT proowner::regrole, proacl FROM pg_proc WHERE oid = 'old_auto.trending'::regproc}),
	'keeper|{keeper=X/keeper,clerk=X/keeper}',
	'a function that 1.0.0 lacked has them too');
$node->psql('live', 'SELECT * FROM old_auto.trending()', stderr => \$messages);
like($messages, qr/earlier release.*recsys\.retrain/s, 'trending asks for a retrain');

is($live->('SELECT sum(r.version) FROM recsys.models m, recsys.retrain(m.model) r'),
	8, 'every model retrains');
is($node->psql('live', 'SELECT * FROM old_auto.trending()'), 0, 'and then knows what is trending');
is(
	$live->(
		q{SELECT recsys.attach('old_auto', users => 'SELECT user_id, true AS known FROM orders');
		SELECT has_table_privilege('clerk', 'old_auto.recsys_users', 'SELECT')}),
	"\nt",
	'and can be given users, which those who have usage may read');

my $members = q{
	SELECT pg_describe_object(classid, objid, 0), obj_description(objid, classid::regclass::name),
		(SELECT row(CASE prokind WHEN 'f' THEN pg_get_functiondef(oid) END,
				pg_get_function_arguments(oid), proowner, proparallel,
				ARRAY(SELECT unnest(coalesce(proacl, acldefault('f', proowner)))::text ORDER BY 1))
			FROM pg_proc WHERE oid = objid),
		(SELECT row(aggtransfn::regprocedure, aggfinalfn, aggtransspace, aggfinalmodify)
			FROM pg_aggregate WHERE aggfnoid = objid),
		(SELECT row(pg_get_viewdef(oid), relacl) FROM pg_class WHERE oid = objid),
		(SELECT row(evtevent, evtfoid::regproc, evtenabled, evttags)
			FROM pg_event_trigger WHERE oid = objid),
		ARRAY(SELECT row(attname, atttypid::regtype) FROM pg_attribute, pg_type
			WHERE pg_type.oid = objid AND attrelid = typrelid ORDER BY attnum)
	FROM pg_depend
	WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'recsys')
	ORDER BY 1};
my $updated =
  create_database('updated', "CREATE EXTENSION recsys VERSION '1.0.0'; ALTER EXTENSION recsys UPDATE");

is_deeply([ split /\n/, $updated->($members) ], [ split /\n/, sql($node, $members) ],
	'an update gives the objects that an installation does');

my $strict = create_database(
	'strict', qq{CREATE EXTENSION recsys VERSION '1.0.0'; $old;
	ALTER DEFAULT PRIVILEGES REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC;
	ALTER EXTENSION recsys UPDATE});
is( $strict->(
		q{SELECT count(*) FROM pg_proc
		WHERE pronamespace = 'recsys'::regnamespace AND NOT has_function_privilege('clerk', oid, 'EXECUTE')}),
	0,
	'default privileges do not close what the old functions have come to need');

done_testing();
