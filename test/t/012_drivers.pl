# psycopg 3, JDBC, and PgBouncer in transaction mode, against what psql gets with literals.
use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Utils;
use Recsys::Test;
use Test::More;

# JDBC knows only TCP.
my $node = new_node('main', conf => "listen_addresses = '127.0.0.1'");
my ($host, $port, $user) = ($node->host, $node->port, sql($node, 'SELECT current_user'));

sql(
	$node,
	shop_sql(200, 400, 20) . q{
	SELECT recsys.train('orders', 'shop', 'als', options => '{"factors": 8}');
	CREATE TABLE kept AS
	SELECT recsys.fit(user_id, item_id, '{"algorithm": "ease"}') AS model FROM orders}
);

my $expected = join "\n",
  map { sql($node, $_) =~ s/\n/,/gr } (
	'SELECT item_id FROM shop.recommend(1, 3)',
	"SELECT item_id FROM shop.recommend(1, among => '{101, 102, 103}')",
	'SELECT item_id FROM shop.recommend(NULL, 3)',
	"SELECT item_id FROM shop.recommend_for_items('{1, 9}', 3, '{1, 2}')",
	'SELECT round(1000 * shop.predict(1, 9))::integer',
	('SELECT item_id FROM kept, recsys.recommend(model, 1, 3)') x 2);

sub agrees
{
	my ($driver,  @command) = @_;
	my ($printed, $errors)  = run_command(\@command);

	is($printed, $expected, "$driver trains and serves with bound parameters") or diag $errors;
	return;
}

agrees(
	'psycopg', '/usr/bin/python3',
	'test/t/clients/psycopg_client.py',
	$node->connstr('postgres'));
agrees(
	'JDBC',                           'java',
	'-XX:TieredStopAtLevel=1',        '--class-path=/usr/share/java/postgresql.jar',
	'test/t/clients/JdbcClient.java', "jdbc:postgresql://127.0.0.1:$port/postgres?user=$user");

my $folder    = $node->basedir;
my $pool_port = PostgreSQL::Test::Cluster::get_free_port();
my $pool      = "host=$host port=$pool_port dbname=postgres";

append_to_file("$folder/pgbouncer.ini", <<"END");
[databases]
postgres = host=$host port=$port user=$user
[pgbouncer]
unix_socket_dir = $host
listen_port = $pool_port
auth_type = any
pool_mode = transaction
default_pool_size = 3
END
my $pgbouncer = IPC::Run::start([ 'pgbouncer', '--quiet', "$folder/pgbouncer.ini" ]);
END { local $?; $pgbouncer->kill_kill if $pgbouncer; }
wait_until('PgBouncer listens', sub { -S "$host/.s.PGSQL.$pool_port" });

# Twelve clients share three backends.  The rows stay, so every version gives these lists.
sql(
	$node, q{
	CREATE TABLE expected AS
	SELECT user_id, array_agg(item_id ORDER BY rank) AS list FROM shop.recommend_all() GROUP BY 1});
append_to_file("$folder/serve.sql", <<'END');
\set user random(1, 200)
SELECT 1 / (list = ARRAY(SELECT item_id FROM shop.recommend(:user)))::integer
FROM expected WHERE user_id = :user;
END
append_to_file("$folder/retrain.sql", "SELECT recsys.retrain('shop');\n");

command_like(
	[
		'pgbench',                       '--no-vacuum',
		'--protocol=extended',           '--client=12',
		'--transactions=50',             "--file=$folder/serve.sql\@30",
		"--file=$folder/retrain.sql\@1", $pool ],
	qr{processed: 600/600},
	'pooled clients get their own lists, and retrain among them');
cmp_ok(sql($node, "SELECT version FROM recsys.models WHERE model = 'shop'"),
	'>', 3, 'versions were published');
is(sql($node, "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'"),
	0, 'no lock stays with a pooled backend');

done_testing();
