# The stated limits, and recsys.max_memory under a cap on the backend's address space.
use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Utils;
use Recsys::Test;
use Test::More;

my $node = new_node('main', conf => 'max_parallel_workers_per_gather = 0');
sql($node, shop_sql(10000, 4000, 20));
sql($node, train_sql(options => '{"iterations": 2}'));

my $session = session($node);

# Reading this source is an error, so a refusal shows that it was not read.
my $unread  = 'SELECT user_id, item_id / (user_id - user_id) AS item_id, rating FROM ratings';
my $long_id = "repeat('x', 8193)";

for (
	[ '513 factors', train_sql(source => $unread, options => '{"factors": 513}'), qr/\b512\b/ ],
	[
		'100001 iterations',
		train_sql(source => $unread, options => '{"iterations": 100001}'),
		qr/\b100000\b/ ],
	[
		'1000001 neighbours',
		train_sql(source => $unread, algorithm => 'item_knn', options => '{"neighbors": 1000001}'),
		qr/\b1000000\b/ ],
	[
		'257 factors for ratings',
		train_sql(source => 'ratings', options => '{"factors": 257}'),
		qr/54000: .* 256 factors/ ],
	[
		'a long id in a source',
		"SELECT recsys.train(\$\$SELECT 1 user_id, $long_id item_id\$\$, 'long')",
		qr/54000: .* 8192 bytes/ ],
	[ 'a long id in an aggregate', "SELECT recsys.fit(1, $long_id)", qr/54000: .* 8192 bytes/ ],
	[
		'4097 features',
		q{SELECT recsys.train('orders', 'wide', 'content',
			'SELECT 1 item_id, array_fill(1::real, ''{4097}'') features')},
		qr/54000: .* at most 4096/ ],
	[
		'too many co-occurrences',
		q{SET recsys.max_memory = '2GB';
		SELECT recsys.item_similarity(1, i) FROM (SELECT generate_series(1, 4500000) i) s},
		qr/54000: .* co-occurrences/ ],
	[
		'an n of 2^31',
		'SELECT shop.recommend(1, 2147483648)',
		qr/54000: n must be from 0 to 2147483647/ ],
	[
		'an array of 10000001 ids',
		"SELECT shop.recommend(1, among => array_fill(1::bigint, '{10000001}'))",
		qr/54000: among has more than 10000000/ ],
	[
		'a k of 1001 in evaluate',
		"SELECT recsys.evaluate('orders', 'shop', k => 1001)",
		qr/22023: k must be from 1 to 1000/ ],
	[
		'a k of 1001 in compare',
		"SELECT recsys.compare(\$\$$unread\$\$, k => 1001)",
		qr/22023: k must be from 1 to 1000/ ],
	[
		'a rating of 2e18',
		"SELECT recsys.train('SELECT 1 user_id, 1 item_id, 2e18 rating', 'loud')",
		qr/22003: .* from -1e\+18 to 1e\+18/s ],
	[
		'a value of 65,000 ids of 8 kB',
		q{SET recsys.max_memory = '4GB';
		SELECT recsys.fit(1, i || repeat('x', 8180), '{"algorithm": "popular"}')
		FROM generate_series(1, 65000) i},
		qr/54000: the model takes 5\d\d MB, but fit returns at most 500 MB/ ],
	[ '65 threads', 'SET recsys.threads = 65', qr/\(0 \.\. 64\)/ ])
{
	like($session->error($_->[1]), $_->[2], "$_->[0]: refused, with the limit");
}
is(
	$session->query(
		"SELECT length(item_id) FROM recsys.recommend((SELECT recsys.fit(1, repeat('x', 8192))), 2)"
	),
	8192,
	'an id of the greatest length is served');

# A connection that may use so many megabytes, and that the system refuses more
# than the cap beyond what it has mapped for its threads.
sub capped_session
{
	my ($limit, $cap) = @_;
	my $capped = session($node);

	$capped->query(
		q{SELECT length(recsys.fit(user_id, item_id, '{"algorithm": "als"}'))
		FROM orders WHERE user_id < 500}
	);
	$capped->query("SET recsys.max_memory = '${limit}MB'");
	system_or_bail(
		'prlimit',
		'--pid=' . $capped->pid,
		'--as=' . 1024 * ($capped->status('VmSize') + 1024 * $cap));
	return $capped;
}

my $REFUSAL = qr/53400: recsys needs more memory.*needs at least \d+ \w+, and the limit is/s;

# The server's own work on a statement gets 24 MB.  OpenBLAS asks for 136 MB of
# address space five times over, and touches little of it.  So where it is
# refused that, it gets it, and the memory that was touched is measured instead.
sub holds
{
	my ($name, $limit, $sql, $expected) = @_;
	my $error = capped_session($limit, $limit + 24)->error($sql);

	if ($error =~ /53200: .* for OpenBLAS/)
	{
		my $capped   = capped_session($limit, $limit + 24 + 5 * 136);
		my $resident = $capped->status('VmRSS');

		$error = $capped->error($sql);
		$error = 'too much was touched'
		  if $capped->status('VmHWM') - $resident > 1024 * ($limit + 24);
	}
	return like($error, $expected, "$name in $limit MB");
}

holds(
	"$_->[0] on $_->[1] trains or refuses",
	16, train_sql(model => 'capped', algorithm => $_->[0], source => $_->[1]),
	qr/^$|$REFUSAL/) for @TRAININGS;

my $endless =
  'SELECT i / 10 AS user_id, i % 1000 AS item_id FROM (SELECT generate_series(1, 2000000000) i) s';
holds('an endless source is refused',
	16, train_sql(model => 'endless', source => $endless), $REFUSAL);
holds("an endless $_ is refused",
	16, "SELECT recsys.$_(user_id, item_id) FROM ($endless) s", $REFUSAL)
  for qw(fit item_similarity);
holds(
	'a model that is too large is refused',   16,
	train_sql(options => '{"factors": 512}'), $REFUSAL);
holds(
	'a thousand groups are fitted', 8, q{
	SELECT sum(length(model)) FROM (
		SELECT recsys.fit(user_id, item_id, '{"algorithm": "item_knn"}') AS model
		FROM orders WHERE user_id <= 5000 GROUP BY user_id % 1000) groups}, qr/^$/);
holds(
	'ease on 65,000 items with one buyer each trains or refuses',
	256,
	"SELECT recsys.train('SELECT i user_id, i item_id FROM generate_series(1, 65000) i',
		'lonely', 'ease')",
	qr/^$|$REFUSAL/);

holds("$_ is served", 16, "SELECT count(*) FROM shop.$_", qr/^$/)
  for 'recommend_all(300)', 'user_factors()', 'audience(1)', 'similar_users(1)',
  'recommend(1, 2147483647)';
holds('predict on every row is served',
	16, 'SELECT sum(shop.predict(user_id, item_id)) FROM orders', qr/^$/);

$session = capped_session(4096, 64);
like($session->error(train_sql(model => 'endless', source => $endless)),
	qr/53200: /, 'when the system refuses memory first, that is an error too');
is($session->query('SELECT count(*) FROM shop.recommend(1)'), 10, 'and the connection lives on');

done_testing();
