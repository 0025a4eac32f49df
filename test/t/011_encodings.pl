# Databases in other encodings.  This file is UTF-8, and so are its clients.
use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Utils;
use Recsys::Test;
use Test::More;

my $node = new_node('main');
$ENV{PGCLIENTENCODING} = 'UTF8';

# In each shop the first two items share a word, and the first and third a buyer.
my %shops = (
	LATIN1 => {
		users  => [qw(Zoë José)],
		items  => [qw(café-1 thé-2 Ärmel-3 øl-4)],
		titles => [ 'Crème brûlée', 'CRÈME fraîche', 'Süße Äpfel', 'Smørrebrød' ],
		terms  => qr/^crème$/ },
	EUC_JP => {
		users  => [qw(太郎 花子)],
		items  => [qw(本-1 ほん-2 鞄-3 ｶｻ-4)],
		titles => [ '東京の地図', '東京駅案内', '黒い革鞄', '折りたたみ傘' ],
		terms  => qr/^東京$/ });

sub create_database
{
	my ($name, $encoding) = @_;
	sql($node, "CREATE DATABASE $name ENCODING '$encoding' TEMPLATE template0");
	return;
}

sub open_shop
{
	my ($database, $shop) = @_;
	my ($users, $items, $titles) = @$shop{qw(users items titles)};
	my $products = join ', ', map { "('$items->[$_]', '$titles->[$_]')" } 0 .. 3;

	$node->safe_psql(
		$database, qq{
		CREATE EXTENSION recsys;
		CREATE TABLE products (item_id, title) AS VALUES $products;
		CREATE TABLE orders (user_id, item_id) AS VALUES ('$users->[0]', '$items->[0]'),
			('$users->[1]', '$items->[0]'), ('$users->[1]', '$items->[2]');
		SELECT recsys.train('orders', '$users->[0]', 'item_knn');
		SELECT recsys.train('orders', 'words', 'content', 'products');
		CREATE TABLE kept AS
		SELECT recsys.fit(user_id, item_id, '{"algorithm": "item_knn"}') AS model FROM orders}
	);
	return;
}

sub answers
{
	my ($database, $shop)  = @_;
	my ($user,     $items) = ($shop->{users}[0], $shop->{items});
	my %queries = (
		bought  => qq{SELECT item_id FROM "$user".recommend('$user', 1)},
		value   => "SELECT item_id FROM kept, recsys.recommend(model, '$user', 1)",
		similar => "SELECT item_id FROM words.similar_items('$items->[0]', 1)",
		terms   =>
		  "SELECT term FROM words.explain_score('$user', '$items->[1]') WHERE term IS NOT NULL",
		all => 'SELECT user_id, rank, item_id, score FROM words.recommend_all()');

	return { map { $_ => $node->safe_psql($database, $queries{$_}) } keys %queries };
}

sub copy_database
{
	my ($from, $to, $encoding) = @_;
	my ($dump) = run_command([ 'pg_dump', $node->connstr($from) ]);

	create_database($to, $encoding);
	$node->safe_psql($to, $dump);
	return;
}

for my $encoding (sort keys %shops)
{
	my ($shop, $native) = ($shops{$encoding}, lc $encoding);
	my $bytes = 'SELECT md5(model) FROM kept';

	create_database($native,          $encoding);
	create_database("${native}_twin", 'UTF8');
	open_shop($_, $shop) for $native, "${native}_twin";

	my $answers = answers($native, $shop);
	is($answers->{$_}, $shop->{items}[2], "$encoding: ids come back as they were ($_)")
	  for qw(bought value);
	is($answers->{similar}, $shop->{items}[1], "$encoding: a shared word makes items similar");
	like($answers->{terms}, $shop->{terms}, "$encoding: the explanation names that word");
	is_deeply($answers, answers("${native}_twin", $shop), "$encoding answers as UTF8 does");
	is(
		$node->safe_psql($native,          $bytes),
		$node->safe_psql("${native}_twin", $bytes),
		"$encoding gives the bytes that UTF8 gives");

	for ([ $native, "${native}_out", 'UTF8' ], [ "${native}_twin", "${native}_in", $encoding ])
	{
		my ($from, $to, $new_encoding) = @$_;

		copy_database(@$_);
		is_deeply(answers($to, $shop),
			$answers, "$from restored into $new_encoding answers the same");
		$node->safe_psql($to, 'SELECT recsys.retrain(model) FROM recsys.models');
		is_deeply(answers($to, $shop), $answers, 'and after retraining too');
	}
}

$node->safe_psql(
	'latin1', q{
	CREATE TEXT SEARCH CONFIGURATION français (COPY = french);
	SELECT recsys.train('orders', 'langue', 'content', 'products',
		options => '{"language": "public.français"}');
	SELECT recsys.retrain('langue');
	INSERT INTO products VALUES ('neuf-5', 'Des crèmes')});
like($node->safe_psql('latin1', "SELECT item_id FROM langue.similar_items('neuf-5', 1)"),
	qr/^(café-1|thé-2)$/, 'a language may have a name that is not ASCII');

is(
	$node->safe_psql(
		$_, q{
		CREATE TABLE visits AS
		SELECT user_id, user_id % 2 * 2 + step AS item_id, (ARRAY['payé', 'regardé'])[step + 1] AS event_type
		FROM generate_series(1, 40) user_id, generate_series(0, 1) step;
		SELECT FROM recsys.train('visits', 'gens', 'item_knn', options => '{"target": "payé"}', users =>
			$$SELECT user_id, (ARRAY['Pérou', 'Grèce'])[user_id % 2 + 1] AS "contrée", user_id % 2 * 10 AS "âge"
			FROM generate_series(1, 41) user_id$$);
		SELECT count(*) FROM gens.recommend_next('{0, 1}', event_types => '{payé, regardé}');
		SELECT term FROM gens.explain_score(41, 2) WHERE kind = 'attribute' ORDER BY term COLLATE "C"}),
	"3\ncontrée = Grèce\nâge near 10",
	"$_: so may kinds of event and attributes") for qw(latin1 latin1_twin);

my $japanese = $node->safe_psql('euc_jp', 'SELECT model FROM kept');
like(
	($node->psql('latin1', "SELECT * FROM recsys.recommend('$japanese'::bytea, 'nobody')"))[2],
	qr/has no equivalent in encoding "LATIN1"/,
	'an id that the database cannot hold is an error');

# Each id is given in the database's own bytes.  The first two would be one in Unicode.
for ([ EUC_JP => qw(adf0 a2e2) ], [ WIN1252 => qw(81 8d) ], [ SQL_ASCII => qw(e9 c3a9) ])
{
	my ($encoding, @ids) = @$_;
	my $database = 'dirty_' . lc $encoding;
	my ($first, $second) = map { "convert_from('\\x$_', '$encoding')" } @ids;
	my $hex = sub { "encode(convert_to($_[0], '$encoding'), 'hex')" };

	create_database($database, $encoding);
	is(
		$node->safe_psql(
			$database, qq{
			CREATE EXTENSION recsys;
			CREATE TABLE products (item_id, title) AS
			VALUES ($first, 'tea ' || $first), ($second, 'tea'), ('plain', 'hose');
			CREATE TABLE orders (user_id, item_id) AS
			VALUES ($first, $first), ($second, $second), ('other', 'plain');
			SELECT FROM recsys.train('orders', 'shop', 'content', 'products');
			SELECT FROM recsys.retrain('shop');
			SELECT @{[ $hex->('user_id') ]}, @{[ $hex->('item_id') ]}
			FROM shop.recommend_all(1) WHERE user_id <> 'other'
			UNION ALL SELECT 'one', @{[ $hex->('item_id') ]} FROM shop.recommend($second, 1)
			UNION ALL SELECT 'value', @{[ $hex->('item_id') ]} FROM recsys.recommend(
				(SELECT recsys.fit(user_id, item_id) FROM orders WHERE user_id = $first), 'nobody')
			ORDER BY 1}),
		join("\n", sort("$ids[0]|$ids[1]", "$ids[1]|$ids[0]"), "one|$ids[0]", "value|$ids[0]"),
		"$encoding: an id that Unicode has no place for comes back as it went in");
}

is(
	$node->safe_psql(
		'dirty_sql_ascii', q{
		INSERT INTO products VALUES ('latin', E'cr\xe8me'), ('utf8', E'CR\xc3\x88ME'),
			('long', 'x' || repeat(E'\xc3\xa9 ', 400000)), ('longer', 'xx' || repeat(E'\xc3\xa9 ', 400000)),
			('longest', repeat(E'\xc3\xa9 ', 400000));
		SELECT FROM recsys.retrain('shop');
		SELECT item_id, round(score::numeric, 3) FROM shop.similar_items('latin', 1)}),
	'utf8|1.000',
	'SQL_ASCII: a word is the same in Latin-1 and in UTF-8, and a long text is cut between letters');

done_testing();
