# Items that other connections add, on a primary and a standby, and what noticing them costs.
use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Utils;
use Recsys::Test;
use Test::More;

my $primary = new_node('primary', allows_streaming => 1, conf => 'max_prepared_transactions = 1');

# No trained item is about "comet" but item 1, so those like it are newcomers.
sql(
	$primary, q{
	CREATE TABLE products (item_id int PRIMARY KEY, title text, stock int DEFAULT 1);
	INSERT INTO products SELECT i, CASE WHEN i <= 2 THEN 'comet' ELSE 'topic' || i % 50 END, (i <> 2)::int
	FROM generate_series(1, 50000) i;
	CREATE TABLE orders AS SELECT i % 100 AS user_id, i AS item_id FROM generate_series(1, 1000) i;
	CREATE INDEX ON orders (user_id);
	VACUUM ANALYZE;
	SELECT recsys.train('orders', 'shop', 'content', 'SELECT item_id, title, stock > 0 AS available FROM products');
	INSERT INTO products SELECT i, 'topic' || i % 50 FROM generate_series(60001, 61000) i});

$primary->backup('base');
my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($primary, 'base', has_streaming => 1);
$standby->start;

my $LIST = q{SELECT string_agg(item_id::text, ' ' ORDER BY item_id)
			 FROM shop.similar_items(1) WHERE score > 0.5};
my %readers = (primary => session($primary), standby => session($standby));
my $reader  = $readers{primary};
my $writer  = session($primary);

# The commit flushes what open transactions have written, so that the standby has that too.
sub finds
{
	my ($expected, $what) = @_;

	sql($primary, 'INSERT INTO orders VALUES (1, 1)');
	$primary->wait_for_catchup($standby);
	is($readers{$_}->query($LIST), $expected, "$_: $what") for sort keys %readers;
	return;
}

finds('', 'no newcomer is alike at first');
$writer->query(q{INSERT INTO products VALUES (70001, 'comet')});
finds('70001', 'an insert is seen');

$writer->query(q{BEGIN; INSERT INTO products VALUES (70002, 'comet')});
sql($primary, q{INSERT INTO products VALUES (70003, 'comet')});
finds('70001 70003', 'an open transaction is not seen');
$writer->query('COMMIT');
finds('70001 70002 70003', 'one that commits late is');

$writer->query(q{BEGIN; UPDATE products SET title = 'topic1' WHERE item_id = 70001; PREPARE TRANSACTION 'edit'});
finds('70001 70002 70003', 'a prepared edit is not seen');
$writer->query(q{COMMIT PREPARED 'edit'});
finds('70002 70003', 'until it commits');

$writer->query('BEGIN; DELETE FROM products WHERE item_id = 70002');
finds('70002 70003', 'an open delete is not seen');
$writer->query('ROLLBACK; UPDATE products SET stock = 0 WHERE item_id = 70003');
finds('70002', 'an item that has sold out goes');
$writer->query('UPDATE products SET stock = 1 WHERE item_id = 2');
finds('2 70002', 'and a trained one comes back');

$writer->query('VACUUM products');
finds('2 70002', 'a vacuum changes nothing');
$writer->query('DELETE FROM products WHERE item_id = 2; VACUUM products');
finds('70002', 'it hides no delete');
$writer->query(q{INSERT INTO products VALUES (70004, 'comet'); VACUUM products});
finds('70002 70004', 'and no insert');

$reader->query("BEGIN ISOLATION LEVEL REPEATABLE READ; $LIST");
$writer->query(q{INSERT INTO products VALUES (70005, 'comet')});
is($reader->query($LIST), '70002 70004', 'a transaction keeps its snapshot');
$reader->query('COMMIT');
finds('70002 70004 70005', 'and the next one has a new one');

# Each adds an item that the other's list lacks, which no serial order allows.
$_->query("BEGIN ISOLATION LEVEL SERIALIZABLE; $LIST") for $reader, $writer;
$writer->query(q{INSERT INTO products VALUES (70006, 'comet'); COMMIT});
like($reader->error(q{INSERT INTO products VALUES (70007, 'comet'); COMMIT}),
	qr/40001/, 'a serializable list conflicts with a new item');

# The scans of the catalogue, its index scans and its buffers that one list takes after a change.
sub cost_after
{
	my ($change, $query) = (@_, $LIST);
	my $counts = q{SELECT pg_stat_get_xact_numscans(t), pg_stat_get_xact_numscans('products_pkey'::regclass),
						  pg_stat_get_xact_blocks_fetched(t) FROM CAST('products' AS regclass) t};

	$writer->query($change);
	my ($before, undef, $after) = split /\n/, $reader->query("BEGIN; $counts; $query; $counts; COMMIT");
	my @before = split /\|/, $before;
	return map { $_ - shift @before } split /\|/, $after;
}

cost_after('VACUUM products');
is_deeply([ cost_after('SELECT') ], [ 0, 0, 0 ], 'without a change, a list reads nothing of the catalogue');

my ($scans, $lookups, $buffers) = cost_after('INSERT INTO orders VALUES (1, 2)');
ok($scans == 0 && $lookups == 0 && $buffers < 10, 'a new event takes a look at the visibility map')
  or diag "$scans scans, $lookups lookups, $buffers buffers";

($scans, $lookups) = cost_after('UPDATE products SET stock = stock + 1 WHERE item_id = 40000');
ok($scans == 0 && $lookups == 0, "new stock of one item leaves what is known of others") or diag "$lookups lookups";

# Some servers advance the visibility map's LSN when they clear a bit, so buffers are counted the second time.
for my $item (25000, 60500)
{
	my $restock = "UPDATE products SET stock = stock + 1 WHERE item_id = $item";
	my ($first_scans) = cost_after($restock);

	($scans, $lookups, $buffers) = cost_after($restock);
	ok($first_scans + $scans == 0 && $buffers < 100, "new stock of item $item takes no pass")
	  or diag "$scans scans, $lookups lookups, $buffers buffers";
}

my $many_lists = 'SELECT ' . join ', ', ("($LIST)") x 8;
cost_after('SELECT', $many_lists);
($scans, $lookups, $buffers) = cost_after('SELECT', $many_lists);
ok($scans == 0 && $buffers < 200, 'nor does a query with many lists') or diag "$buffers buffers";

# Calls that are cancelled at any point leave the next one a sound roster.
$writer->query(q{INSERT INTO products SELECT i, 'topic' || i % 50 || ' ' || i FROM generate_series(62001, 68000) i;
				 INSERT INTO products VALUES (61500, 'comet')});
my $impatient = session($primary);
$impatient->error("SET statement_timeout = $_; $LIST") for 1 .. 30;
1 while $impatient->error('RESET statement_timeout');
is($impatient->query($LIST), '61500 70002 70004 70005 70006', 'cancelled calls lose nothing');

sql(
	$primary, q{
	CREATE TABLE staged (item_id int, title text, live boolean) PARTITION BY LIST (live);
	CREATE TABLE published PARTITION OF staged FOR VALUES IN (true);
	CREATE UNLOGGED TABLE drafts PARTITION OF staged DEFAULT;
	INSERT INTO staged VALUES (1, 'comet', true), (2, 'comet', true), (3, 'moon', true), (4, 'moon', true);
	SELECT recsys.train('SELECT * FROM orders WHERE item_id <= 4', 'live', 'content',
						'SELECT item_id, title FROM staged WHERE live');
	INSERT INTO staged VALUES (5, 'comet', true), (6, 'comet', false)});
$primary->wait_for_catchup($standby);
is(sql($standby, $LIST =~ s/shop/live/r), '2 5', 'a standby needs no unlogged partition that items leaves out');

SKIP:
{
	skip 'pgvector is not installed', 2
	  unless sql($primary, q{SELECT 1 FROM pg_available_extension_versions WHERE name = 'vector' AND version >= '0.7'});

	sql($primary, 'CREATE SCHEMA elsewhere; CREATE EXTENSION vector SCHEMA elsewhere');
	for my $type (qw(vector halfvec))
	{
		sql(
			$primary, qq{
			CREATE TABLE ${type}s AS
			SELECT i AS item_id, ARRAY[i % 2, 1 - i % 2]::elsewhere.$type(2) AS embedding FROM generate_series(1, 4) i;
			SELECT recsys.train('SELECT * FROM orders WHERE item_id <= 4', '$type', 'content', '${type}s');
			INSERT INTO ${type}s VALUES (5, '[7, 0]'), (6, '[0, 7]')});
		is(sql($primary, $LIST =~ s/shop/$type/r), '3 5', "an embedding may be a $type");
	}
}

done_testing();
