# kill -9 during training and during a write to the cache, and a cache that cannot be written.
use strict;
use warnings FATAL => 'all';

use POSIX ();
use PostgreSQL::Test::Utils;
use Recsys::Test;
use Test::More;

# Without workers, each reader writes the file itself.
my $node = new_node('main', conf => "restart_after_crash = on\nmax_worker_processes = 0");
sql($node, shop_sql(200, 1600, 20));
sql($node, train_sql(options => '{"factors": 64, "iterations": 2}'));

my $lists  = lists($node);
my ($file) = image_files($node) or die 'the model is too small for the cache';
my $size   = -s $file;
my $folder = $file =~ s{/[^/]*$}{}r;

sub crash
{
	my ($session) = @_;
	my $offset = -s $node->logfile;

	kill 'KILL', $session->pid;
	$node->wait_for_log(qr/ready to accept connections/, $offset);
	return;
}

my $trainer = session($node);
$trainer->start(train_sql(options => '{"iterations": 100000, "factors": 256}'));
wait_for_phase($node, $trainer, 'als');
crash($trainer);
is(lists($node), $lists, 'a crash during training leaves the served version');

$trainer = session($node);
$trainer->query('BEGIN;' . train_sql(algorithm => 'ease') . ';' . lists_sql('shop'));
sql($node, 'CHECKPOINT');
crash($trainer);
is(lists($node), $lists, 'so does one between storing a version and committing it');

# A pipe in the place of the unfinished file holds the writer in mid-write.
unlink $file;
my $writer     = session($node);
my $unfinished = "$file.part" . $writer->pid;
POSIX::mkfifo($unfinished, 0600) or die "could not make a pipe: $!";
sysopen my $pipe, $unfinished, POSIX::O_RDONLY | POSIX::O_NONBLOCK or die $!;
$writer->start(lists_sql('shop'));
wait_until('the write begins', sub { sysread $pipe, my $byte, 1 });
crash($writer);
close $pipe;
is(lists($node), $lists, 'a model is served after a crash in the middle of its file');
is_deeply([ image_files($node) ], [$file], 'and the unfinished file goes');

truncate $file, int($size / 2) or die $!;
is(lists($node), $lists, 'nor is a file that was cut short');
is(-s $file,     $size,  'which is written again');

my $reader = session($node);
$reader->query(lists_sql('shop'));
unlink $file;
is($reader->query(lists_sql('shop')), $lists, 'deleting a file does not disturb its readers');

chmod 0500, $folder;
is(lists($node), $lists, 'a model is served when the cache folder is not writable');
ok($node->log_contains(qr/could not write file .*: Permission denied/), 'and the log says so');
chmod 0700, $folder;

$writer = session($node);
symlink '/dev/full', "$file.part" . $writer->pid or die $!;
is($writer->query(lists_sql('shop')), $lists, 'a model is served when the disk of the cache is full');
ok($node->log_contains(qr/could not write file .*: No space left/), 'and the log says so');
is(scalar image_files($node), 0, 'the failed write leaves no file');

is(sql($node, "SELECT version FROM recsys.retrain('shop')"), 2, 'retraining works after all that');

done_testing();
