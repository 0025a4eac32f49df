# pg_upgrade to the PostgreSQL 18 that RECSYS_UPGRADE_BINDIR names.
use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Utils;
use Recsys::Test;
use Test::More;

my $new_bindir = $ENV{RECSYS_UPGRADE_BINDIR} or plan skip_all => 'RECSYS_UPGRADE_BINDIR is not set';

my $old = new_node('old');

# Recent minor releases give every column the option pg_attver.  A target that
# predates it can take no database with a table, with recsys or without.
plan skip_all => 'the new server is too old a minor release to know pg_attver'
  if slurp_file($old->config_data('--bindir') . '/pg_dump') =~ /pg_attver/
  && slurp_file("$new_bindir/pg_dump") !~ /pg_attver/;

my %models     = map { ("$_->[0]_$_->[1]" => $_) } grep { $_->[0] ne 'popular' } @TRAININGS;
my $from_value = 'SELECT rank, item_id FROM kept, recsys.recommend(model, 1)';

sub all_lists
{
	my ($node) = @_;
	return { value => sql($node, $from_value), map { $_ => lists($node, $_) } keys %models };
}

sql($old, shop_sql(200, 400, 20));
sql($old, train_sql(model => $_, algorithm => $models{$_}[0], source => $models{$_}[1]))
  for keys %models;
sql($old, 'CREATE TABLE kept AS SELECT recsys.fit(user_id, item_id) AS model FROM orders');

my $lists      = all_lists($old);
my $old_bindir = $old->config_data('--bindir');
$old->stop;

my $new = PostgreSQL::Test::Cluster->new('new', install_path => "$new_bindir/..");
$new->init(extra => [ '--encoding=UTF8', '--no-locale', '--no-data-checksums' ]);

command_ok(
	[
		"$new_bindir/pg_upgrade",
		'--no-sync',
		"--old-bindir=$old_bindir",
		"--new-bindir=$new_bindir",
		'--old-datadir=' . $old->data_dir,
		'--new-datadir=' . $new->data_dir,
		'--old-port=' . $old->port,
		'--new-port=' . $new->port,
		'--socketdir=' . $new->host ],
	'pg_upgrade succeeds')
  or diag map { slurp_file($_) =~ /^pg_restore: error.*\n/mg }
  glob $new->data_dir . '/pg_upgrade_output.d/*/log/*.log';
$new->start;

is_deeply(all_lists($new), $lists, 'every model gives the same lists');
is(
	sql(
		$new, 'SELECT count(*) FROM recsys.models m, recsys.retrain(m.model) r WHERE r.version = 2'
	),
	scalar keys %models,
	'every model retrains');
isnt(lists($new, 'als_orders'), '', 'and its new version is served');

done_testing();
