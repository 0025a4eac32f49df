# Other machines than the one that built recsys: without OpenBLAS, with its
# serial build, and with an older CPU.
use strict;
use warnings FATAL => 'all';

use IPC::Cmd ();
use POSIX    ();
use PostgreSQL::Test::Utils;
use Recsys::Test;
use Test::More;

my $node       = new_node('main', conf => 'recsys.threads = 4');
my @blas_users = qw(als ease pure_svd);

sql($node, shop_sql(1500, 1200, 20));
sql($node, train_sql(model => $_, algorithm => $_)) for @blas_users;
my %lists = map { $_ => lists($node, $_) } @blas_users;

sub restart_with_libraries
{
	local $ENV{LD_LIBRARY_PATH} = shift;
	$node->stop;
	$node->start;
	return session($node);
}

# The loader stops at the first file of the name, so an empty one hides the real library.
my $hiding = PostgreSQL::Test::Utils::tempdir;
append_to_file("$hiding/libopenblas.so.0", '');
my $session = restart_with_libraries($hiding);

for my $model (@blas_users)
{
	is(lists($node, $model), $lists{$model}, "$model serves without OpenBLAS");
	like(
		$session->error("SELECT recsys.retrain('$model')"),
		qr/58P01: could not load OpenBLAS.*HINT: .*libopenblas0/s,
		'and training says what to install');
}
is($session->query(train_sql(algorithm => 'popular')), 1, 'popular trains without it');

SKIP:
{
	my ($serial) = glob '/usr/lib/*/openblas-serial';
	skip 'the serial build of OpenBLAS is not installed', 4 unless $serial;

	# Two threads inside that build would give wrong sums now and then.
	$session = restart_with_libraries($serial);
	for my $algorithm (@blas_users)
	{
		my $fit =
		  qq{SELECT md5(recsys.fit(user_id, item_id, '{"algorithm": "$algorithm"}')) FROM orders};
		my @models = map { $session->query("SET recsys.threads = $_; $fit") } 1, 4, 4, 4;

		is_deeply(
			\@models,
			[ ($models[0]) x 4 ],
			"$algorithm on serial OpenBLAS ignores the threads");
	}

	# The library is loaded for as long as a statement trains.
	$session->query(
		q{BEGIN;
		DECLARE models CURSOR FOR
		SELECT recsys.fit(user_id, item_id, '{"algorithm": "als"}') FROM orders GROUP BY user_id % 2;
		MOVE models});
	like($session->maps, qr/openblas-serial/, 'that build is the one in use');
}

SKIP:
{
	skip 'qemu-x86_64 cannot run this server', 2
	  unless (POSIX::uname())[4] eq 'x86_64' && IPC::Cmd::can_run('qemu-x86_64');

	# By chance, one first choice in eight would be to the user's taste.
	my $tasteful = 'SELECT count(*) > 40 AS tasteful FROM %s.recommend_all(1, '
	  . 'ARRAY(SELECT generate_series(1, 80))) WHERE item_id %% 8 = user_id %% 8';
	my $script = join '',
	  map { "$_\n" } 'DELETE FROM ratings WHERE user_id > 400 OR item_id >= 160',
	  train_sql(
		model     => 'small',
		algorithm => 'bayesian_mf',
		source    => 'ratings',
		options   => '{"factors": 2, "iterations": 2}'),
	  train_sql(model => 'small', options   => '{"factors": 16, "iterations": 3}'),
	  train_sql(model => 'small', algorithm => 'ease'),
	  map { sprintf $tasteful, $_ } qw(small als);

	$node->stop;
	delete local $ENV{OPENBLAS_CORETYPE};
	for my $cpu (qw(Haswell Nehalem))
	{
		IPC::Run::run(
			[
				'qemu-x86_64', '-cpu', $cpu, $node->config_data('--bindir') . '/postgres',
				'--single',    '-D',   $node->data_dir, '-c', 'exit_on_error=on', 'postgres' ],
			\$script,
			\my $printed,
			\my $log);
		is(scalar(() = $printed =~ /tasteful = "t"/g),
			2, "the same build trains and serves on a $cpu CPU")
		  or diag $printed, $log =~ s/.*TCG doesn't support.*\n//gr;
	}
}

done_testing();
