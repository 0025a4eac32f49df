# One connection that outlives its statements, and what Linux knows of its backend.
#
# A statement can be left running while the test does something else, and the
# server may end the connection without that being an error of the test.
package Recsys::Session;

use strict;
use warnings FATAL => 'all';

use IPC::Run;
use PostgreSQL::Test::Utils;

my $MARK = 'end of statement';

sub new
{
	my ($class, $node, $database) = @_;
	my $self = bless { in => '', out => '', err => '' }, $class;
	my @psql = (
		$node->installed_command('psql'), '-XAtq',
		'--set=VERBOSITY=verbose',        '--file=-',
		$node->connstr($database // 'postgres'));

	$self->{timer} = IPC::Run::timeout($PostgreSQL::Test::Utils::timeout_default);
	$self->{run} =
	  IPC::Run::start(\@psql, \$self->{in}, \$self->{out}, \$self->{err}, $self->{timer});
	$self->{pid} = $self->query('SELECT pg_backend_pid()');
	return $self;
}

sub pid { return $_[0]{pid}; }

# Starts a statement, without waiting for it.
sub start
{
	my ($self, $sql) = @_;

	$self->{timer}->start;
	$self->{in} .= "$sql;\n\\echo $MARK\n\\warn $MARK\n";
	$self->{run}->pump_nb while length $self->{in};
	return $self;
}

# Waits for the statement, or for the connection to end.  Returns its rows and its messages.
sub finish
{
	my ($self) = @_;

	$self->{run}->pump while $self->{run}->pumpable && grep { !/$MARK\n/ } @$self{qw(out err)};
	my @printed = map { s/\n?($MARK\n)?\z//r } @$self{qw(out err)};
	@$self{qw(out err)} = ('', '');
	return @printed;
}

# The messages of a statement, which are empty if it went well.
sub error
{
	my ($self, $sql) = @_;
	return ($self->start($sql)->finish)[1];
}

# The rows of a statement that must go well.
sub query
{
	my ($self, $sql)      = @_;
	my ($rows, $messages) = $self->start($sql)->finish;

	die "$sql: $messages" if $messages ne '';
	return $rows;
}

# A figure of the backend's /proc status, such as Threads, or RssAnon in kB.
sub status
{
	my ($self, $field) = @_;
	return (slurp_file("/proc/$self->{pid}/status") =~ /^$field:\s*(\d+)/m)[0];
}

sub maps { return slurp_file("/proc/$_[0]{pid}/maps"); }

sub DESTROY
{
	local ($?, $@);
	eval { $_[0]{run}->kill_kill(grace => 1) };
	return;
}

1;
