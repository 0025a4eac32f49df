# A source that is partitioned by user over two servers, through postgres_fdw.
use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Utils;
use Recsys::Test;
use Test::More;

my $node   = new_node('coordinator');
my @shards = map { new_node("shard$_", conf => 'log_statement = all') } 0, 1;

sql(
	$node,
	shop_sql(2000, 400, 20) . q{
	CREATE EXTENSION postgres_fdw;
	CREATE TABLE sharded (user_id integer, item_id integer) PARTITION BY HASH (user_id)});
for my $i (0, 1)
{
	my ($host, $port) = ($shards[$i]->host, $shards[$i]->port);

	sql($shards[$i],
		'CREATE TABLE part (user_id integer, item_id integer); CREATE INDEX ON part (user_id)');
	sql(
		$node, qq{
		CREATE SERVER shard$i FOREIGN DATA WRAPPER postgres_fdw
			OPTIONS (host '$host', port '$port', dbname 'postgres',
				batch_size '1000', fetch_size '10000');
		CREATE USER MAPPING FOR CURRENT_USER SERVER shard$i;
		CREATE FOREIGN TABLE sharded$i PARTITION OF sharded
			FOR VALUES WITH (MODULUS 2, REMAINDER $i)
			SERVER shard$i OPTIONS (table_name 'part')});
}
sql($node, 'INSERT INTO sharded TABLE orders; ANALYZE sharded');

sql($node, train_sql(model  => 'local'));
sql($node, train_sql(source => 'sharded'));
is(lists($node), lists($node, 'local'), 'shards give the same lists as one table');

# For each shard, the reads that a statement makes there: "key" or "scan".
sub reads
{
	my ($session, $sql) = @_;
	my @offsets = map { -s $_->logfile } @shards;

	$session->query($sql);
	return [
		map {
			join ' ',
			  map { /WHERE/ ? 'key' : 'scan' }
			  slurp_file($shards[$_]->logfile, $offsets[$_]) =~ /SELECT .* FROM public\.part.*/g
		} 0,
		1 ];
}

my $session = session($node);
for my $i (0, 1)
{
	my $user     = sql($shards[$i], 'SELECT min(user_id) FROM part');
	my @expected = map { $_ == $i ? 'key' : '' } 0, 1;

	is_deeply(reads($session, "SELECT * FROM shop.$_"),
		\@expected, "$_ asks shard $i alone, by key")
	  for "recommend($user)", "predict($user, 1)";

	my $first = "SELECT item_id FROM shop.recommend($user, 1)";
	my $item  = $session->query($first);
	sql($shards[$i], "INSERT INTO part VALUES ($user, $item)");
	isnt($session->query($first), $item, "a purchase on shard $i counts at once");
}

is_deeply(
	reads($session, 'SELECT count(*) FROM shop.recommend_all(1)'),
	[ 'scan', 'scan' ],
	'recommend_all reads each shard once');
is_deeply(reads($session, "SELECT recsys.retrain('shop')"), [ 'scan', 'scan' ], 'so does retrain');

$shards[1]->stop;
like(
	$session->error("SELECT recsys.retrain('shop')"),
	qr/could not connect to server "shard1"/,
	'retrain fails while a shard is down');
is(
	$session->query(
		'SELECT count(*) FROM shop.recommend('
		  . sql($shards[0], 'SELECT min(user_id) FROM part') . ')'),
	10,
	'and the users of the other shard are still served');

done_testing();
