# What the TAP tests share: servers with the extension, a generated shop, and
# a way to compare the lists of two servers.
package Recsys::Test;

use strict;
use warnings FATAL => 'all';

use Exporter 'import';
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Recsys::Session;
use Time::HiRes 'usleep';

our @EXPORT = qw(@TRAININGS new_node sql session shop_sql train_sql lists_sql lists image_files
  wait_until wait_for_phase plain_psql);

# Each algorithm, on each kind of feedback for which it has a trainer.
our @TRAININGS = (
	(map { [ $_, 'orders' ] } qw(auto popular als pure_svd item_knn user_knn ease content)),
	(
		map { [ $_, 'ratings' ] }
		  qw(auto als bayesian_mf gradient_descent item_knn user_knn content_regression)));

# A running server with the extension.  The parameter conf holds more settings,
# and the others are those of init.
sub new_node
{
	my ($name, %parameters) = @_;
	my $node = PostgreSQL::Test::Cluster->new($name);

	$node->init(extra => [ '--encoding=UTF8', '--no-locale' ], %parameters);
	$node->append_conf(
		'postgresql.conf', join "\n",
		'log_statement = none',
		'client_min_messages = warning',
		'autovacuum = off',
		'jit = off',
		'recsys.threads = 2',
		$parameters{conf} // '');
	$node->start;
	sql($node, 'CREATE EXTENSION recsys');
	return $node;
}

sub sql
{
	my ($node, $sql) = @_;
	return $node->safe_psql('postgres', $sql);
}

sub session { return Recsys::Session->new(@_); }

# The command line of psql, as a script would run one statement.
sub plain_psql
{
	my ($connection, $sql) = @_;
	return [ 'psql', '-XAtq', "--command=$sql", $connection ];
}

# Users of eight tastes rate mostly the items of their own.  The same sizes give the same rows.
sub shop_sql
{
	my ($users, $items, $per_user) = @_;

	return qq{
		CREATE TABLE products (item_id integer PRIMARY KEY, title text, features real[],
			available boolean);
		INSERT INTO products
		SELECT i, format('kind%s maker%s model%s', i % 8, i % 37, i),
			ARRAY[i % 8, i % 5], i % 50 > 0
		FROM generate_series(0, $items - 1) i;

		CREATE TABLE ratings (user_id integer, item_id integer, rating real);
		INSERT INTO ratings
		SELECT u, i, CASE WHEN i % 8 = u % 8 THEN 4 ELSE 1 END + (u + k) % 2
		FROM generate_series(1, $users) u, generate_series(1, $per_user) k,
			power((hashint8(u * 100003::bigint + k) & 1048575) / 1048576::float8, 2) draw,
			int4(floor(draw * ($items / 8)) * 8 +
				(u + CASE k % 4 WHEN 0 THEN k / 4 ELSE 0 END) % 8) i;
		CREATE INDEX ON ratings (user_id);
		CREATE VIEW orders AS SELECT user_id, item_id FROM ratings;
		ANALYZE products, ratings;
	};
}

# Trains a model on the shop, by default the model "shop" with als on its orders.
sub train_sql
{
	my %call = (model => 'shop', algorithm => 'als', source => 'orders', options => '{}', @_);

	return "SELECT version FROM recsys.train('$call{source}', '$call{model}', '$call{algorithm}', "
	  . "items => 'products', options => '$call{options}', replace => true)";
}

sub lists_sql
{
	my ($model) = @_;

	return qq{
		SELECT u, rank, item_id, round(score::numeric, 3), basis
		FROM generate_series(0, 5) u, $model.recommend(u, 5) ORDER BY 1, 2};
}

# The lists of a few users, the first of them unknown.
sub lists
{
	my ($node, $model, $database) = @_;
	my $lists = $node->safe_psql($database // 'postgres', lists_sql($model // 'shop'));

	die "the lists are not personal: $lists" unless $lists =~ /\|(personal|content)$/m;
	return $lists;
}

# The cache files of a database.
sub image_files
{
	my ($node, $database) = @_;
	my $oid = $node->safe_psql($database // 'postgres',
		'SELECT oid FROM pg_database WHERE datname = current_database()');
	my @files = glob $node->data_dir . "/base/$oid/pgsql_tmp/recsys.*";

	return @files;
}

sub wait_until
{
	my ($what, $condition) = @_;
	my $deadline = time + $PostgreSQL::Test::Utils::timeout_default;

	until ($condition->())
	{
		die "timed out waiting until $what" if time > $deadline;
		usleep(20_000);
	}
	return;
}

sub wait_for_phase
{
	my ($node, $session, $phase) = @_;
	my $query = 'SELECT application_name FROM pg_stat_activity WHERE pid = ' . $session->pid;

	return wait_until("the phase is $phase", sub { sql($node, $query) =~ /^recsys \w+: $phase/ });
}

1;
