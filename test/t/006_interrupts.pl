# Cancellation, statement_timeout and termination, in each phase of the work.
#
# A first run lists the phases.  Then, for each, a second connection watches
# pg_stat_activity and signals as soon as it sees that phase, or a later one if
# it was too brief.  Every statement ends in a long sleep, so a signal never
# comes too late.
use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Utils;
use Recsys::Test;
use Test::More;

my $node = new_node('main');
sql(
	$node,
	shop_sql(600, 240, 20) . q{
	CREATE FUNCTION interrupt(victim integer, phases text[], terminate boolean) RETURNS text
	LANGUAGE plpgsql AS $$
	DECLARE
		phase text;
	BEGIN
		LOOP
			PERFORM pg_stat_clear_snapshot();
			SELECT CASE wait_event WHEN 'PgSleep' THEN 'asleep'
				ELSE substring(application_name FROM '^recsys \w+: (.*?)( \d+/\d+)?$') END
			INTO phase FROM pg_stat_get_activity(victim);
			EXIT WHEN phase = ANY (phases) OR phase = 'asleep';
			PERFORM pg_sleep(0.001);
		END LOOP;
		PERFORM CASE WHEN terminate THEN pg_terminate_backend(victim)
			ELSE pg_cancel_backend(victim) END;
		RETURN phase;
	END $$});
sql($node, train_sql());

my ($watcher, $victim) = (session($node), session($node));
my $lists      = lists($node);
my $CANCELLED  = qr/57014: canceling statement due to user request/;
my $TIMED_OUT  = qr/57014: canceling statement due to statement timeout/;
my $TERMINATED = qr/57P01: terminating connection due to administrator command/;

# The phases of a statement, each with the millisecond at which it is first half done.
sub phases_of
{
	my ($sql) = @_;
	my $trace = $victim->error("BEGIN; SET LOCAL client_min_messages = debug1; $sql; ROLLBACK");
	my ($elapsed, %seen, @phases) = (1);

	die $trace if $trace =~ /ERROR/;
	while ($trace =~ /recsys phase "(.*?)": ([\d.]+) ms/g)
	{
		push @phases, { name => $1, middle => int($elapsed + $2 / 2) } unless $seen{$1}++;
		$elapsed += $2;
	}
	return @phases;
}

sub then_sleep { return "SELECT pg_sleep(600) FROM (SELECT count(s) FROM ($_[0]) s) done"; }

sub interrupt
{
	my ($session, $sql, $terminate, @phases) = @_;
	my $names = join ',', map { qq{"$_->{name}"} } @phases;

	$session->start(then_sleep($sql));
	note 'signalled in: ',
	  $watcher->query("SELECT interrupt(@{[ $session->pid ]}, '{$names}', $terminate)");
	return ($session->finish)[1];
}

sub time_out
{
	my ($sql, $milliseconds) = @_;
	my $messages = $victim->error(
		"BEGIN \\; SET LOCAL statement_timeout = $milliseconds \\; " . then_sleep($sql));

	$victim->query('ROLLBACK');
	return $messages;
}

sub leaves_nothing
{
	my ($name, $memory) = @_;
	my $traces = $victim->query(
		q{
		SELECT name FROM pg_backend_memory_contexts WHERE name = 'recsys training'
		UNION ALL
		SELECT application_name FROM pg_stat_activity
		WHERE pid = pg_backend_pid() AND application_name LIKE 'recsys %'
		UNION ALL
		SELECT locktype FROM pg_locks WHERE pid = pg_backend_pid() AND locktype = 'advisory'});

	is($victim->status('Threads') . $traces, 1, "$name leaves no thread, job or lock");
	cmp_ok($victim->status('RssAnon') - $memory, '<', 16384, "$name leaves no memory");
	return;
}

sub stops_in_each_phase
{
	my ($name, $sql) = @_;
	my @phases = phases_of($sql) or die "$name has no phases";
	my $memory = $victim->status('RssAnon');
	my @faults;

	for (; @phases; shift @phases)
	{
		# The last phases are the same for all, and the way to them through a search is long.
		next if $name =~ /^auto/ && $phases[0]{name} =~ /^(indexing|encoding|storing)$/;
		note "$name, $phases[0]{name}";
		push @faults,
		  map { $_->[0] =~ $_->[1] ? () : "$phases[0]{name}: $_->[0]" } (
			[ interrupt($victim,        $sql, 'false', @phases), $CANCELLED ],
			[ interrupt(session($node), $sql, 'true',  @phases), $TERMINATED ],
			[ time_out($sql, $phases[0]{middle}), $TIMED_OUT ]);
	}
	is_deeply(\@faults, [], "$name stops in each phase");
	leaves_nothing($name, $memory);
	return;
}

for (@TRAININGS)
{
	my ($algorithm, $source) = @$_;
	my $options = $algorithm eq 'auto' ? '{"factors": 4, "iterations": 2}' : '{}';

	stops_in_each_phase("$algorithm on $source",
		train_sql(algorithm => $algorithm, source => $source, options => $options));
}
stops_in_each_phase('fit',
	q{SELECT recsys.fit(user_id, item_id, '{"algorithm": "als"}') FROM orders});
stops_in_each_phase('item_similarity',
	'SELECT recsys.item_similarity(user_id, item_id) FROM orders');

# These statements would go on for hours, so they end only if they are stopped.
my $endless_training = train_sql(options => '{"iterations": 100000, "factors": 256}');
my %endless          = (
	'a long training'         => $endless_training,
	'an aggregate that reads' =>
	  'SELECT recsys.fit(user_id, item_id) FROM orders, generate_series(1, 100000) g '
	  . 'WHERE random() < g * 1e-7',
	map { ($_->[0] => "SELECT count(*) FROM generate_series(1, 1000000) g, shop.$_->[0]($_->[1])") }
	  (
		[ recommend_all => '1 + g % 2' ],
		[ similar_users => '1 + g % 9' ],
		[ audience      => '1 + g % 9' ],
		[ user_factors  => "CASE WHEN g < 0 THEN '{}'::jsonb END" ]));

for my $name (sort keys %endless)
{
	like(time_out($endless{$name}, 200), $TIMED_OUT, "$name times out");

	my $memory = $victim->status('RssAnon');
	for ([ cancel => $victim, $CANCELLED ], [ terminate => session($node), $TERMINATED ])
	{
		my ($signal, $session, $expected) = @$_;
		my $running =
		  "SELECT pg_${signal}_backend(pid) FROM pg_stat_activity WHERE pid = @{[ $session->pid ]} "
		  . "AND state = 'active' AND clock_timestamp() - query_start > '200 ms'";

		$session->start($endless{$name});
		wait_until("$name runs", sub { $watcher->query($running) });
		like(($session->finish)[1], $expected, "$name obeys pg_${signal}_backend");
	}
	leaves_nothing($name, $memory);
}

my $other = session($node);
$other->start($endless_training =~ s/'shop'/'other'/r);
$victim->start($endless_training);
wait_for_phase($node, $_, 'als') for $victim, $other;
$watcher->query('SELECT pg_cancel_backend(' . $victim->pid . ')');
like(($victim->finish)[1], $CANCELLED, 'of two connections that train, one is cancelled');
is($victim->query(train_sql()), 2, 'it trains again, and no interrupted run took a version');
is($victim->status('Threads'),  1, 'with no thread left behind');
$watcher->query('SELECT pg_cancel_backend(' . $other->pid . ')');
like(($other->finish)[1], $CANCELLED, 'the other went on training');

is(lists($node), $lists, 'the lists are what they were');
unlike(slurp_file($node->logfile), qr/terminated by signal|PANIC|WARNING/, 'the log shows no harm');

done_testing();
