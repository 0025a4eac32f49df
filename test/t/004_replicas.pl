# Serving from a streaming standby and a logical subscriber, and training on the subscriber.
use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Utils;
use Recsys::Test;
use Test::More;

my $primary = new_node('primary', allows_streaming => 'logical');
sql($primary, shop_sql(200, 800, 20));
sql($primary, 'ALTER TABLE ratings REPLICA IDENTITY FULL');
sql($primary, train_sql(options => '{"factors": 64, "iterations": 3}'));

$primary->backup('base');
my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($primary, 'base', has_streaming => 1);
$standby->append_conf('postgresql.conf', 'hot_standby_feedback = on');
$standby->start;

# Copies the definitions in a schema, and then follows the rows of some tables.
sub replicate
{
	my ($from, $to, $name, $tables, @dump_options) = @_;
	my $origin = $from->connstr('postgres');
	my ($definitions) =
	  run_command([ 'pg_dump', '--schema-only', @dump_options, $origin ]);

	sql($to,   $definitions);
	sql($from, "CREATE PUBLICATION $name FOR TABLE $tables");
	sql($to,   "CREATE SUBSCRIPTION $name CONNECTION \$\$$origin\$\$ PUBLICATION $name");
	$to->wait_for_subscription_sync($from, $name);
	return;
}

my $subscriber = new_node('subscriber', allows_streaming => 'logical');
replicate($primary, $subscriber, 'shop', 'ratings, products, shop.recsys_model');

# The connections stay open, so each change meets a warm cache.
my %replicas = (standby => session($standby), subscriber => session($subscriber));
my $previous = '';

sub follows
{
	my ($what, $change) = @_;

	sql($primary, $change);
	$primary->wait_for_catchup($_) for $standby, 'shop';

	my $lists = lists($primary);
	die "$what does not change the lists" if $lists eq $previous;
	is($replicas{$_}->query(lists_sql('shop')), $lists, "the $_ serves $what")
	  for sort keys %replicas;
	$previous = $lists;
	return;
}

follows('the first version', 'SELECT');
is(scalar image_files($standby), 1, 'the standby has a cache of its own');
follows('a new purchase', 'INSERT INTO ratings SELECT 1, item_id, 5 FROM shop.recommend(1, 1)');
follows('a retrain',      "DELETE FROM ratings WHERE user_id > 180; SELECT recsys.retrain('shop')");
follows('a rollback',     "SELECT recsys.rollback('shop')");

like(
	$replicas{standby}->error("SELECT recsys.retrain('shop', force => true)"),
	qr/25006: cannot execute recsys.retrain\(\) in a read-only/,
	'a standby refuses to retrain');

my $health = "SELECT check_name, status FROM recsys.health('shop')";
is(sql($standby, $health), sql($primary, $health), 'it checks the health of a model');

my $fit = q{SELECT md5(recsys.fit(user_id, item_id, '{"algorithm": "als"}')) FROM orders};
is(sql($standby, $fit), sql($primary, $fit), 'and fits a model as a value');

# The subscriber trains, and the model's table flows the other way.
sql($subscriber, train_sql(model => 'nightly', algorithm => 'ease'));
replicate($subscriber, $primary, 'nightly', 'nightly.recsys_model', '--schema=nightly');
is(
	lists($primary,    'nightly'),
	lists($subscriber, 'nightly'),
	'the primary serves a model that the subscriber trained');

sql($primary, 'DELETE FROM ratings WHERE user_id > 160');
$primary->wait_for_catchup('shop');
is(sql($subscriber, "SELECT users FROM recsys.retrain('nightly')"),
	160, 'the subscriber retrains on the latest rows');
$subscriber->wait_for_catchup('nightly');
is(sql($primary, "SELECT version, users FROM recsys.models WHERE model = 'nightly'"),
	'2|160', 'and the primary receives that version');
is(lists($primary, 'nightly'), lists($subscriber, 'nightly'), 'with the same lists');

# A promoted standby must not take the subscription's slot.
sql($primary, 'DROP SUBSCRIPTION nightly');
$primary->wait_for_catchup($standby);
$standby->promote;
is(sql($standby, "SELECT version FROM recsys.retrain('shop', force => true)"),
	3, 'a promoted standby retrains');

done_testing();
