# kill -9 during training and during a write to the cache, and a cache that cannot be written.
use strict;
use warnings FATAL => 'all';

use POSIX ();
use PostgreSQL::Test::Utils;
use Recsys::Test;
use Test::More;

my $node = new_node('main', conf => 'restart_after_crash = on');
sql($node, shop_sql(200, 1600, 20));
sql($node, train_sql(options => '{"factors": 64, "iterations": 2}'));

my $lists  = lists($node);
my ($file) = cache_files($node) or die 'the model is too small for the cache';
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
POSIX::mkfifo("$file.part", 0600) or die "could not make a pipe: $!";
sysopen my $pipe, "$file.part", POSIX::O_RDONLY | POSIX::O_NONBLOCK or die $!;
my $writer = session($node)->start(lists_sql('shop'));
wait_until('the write begins', sub { sysread $pipe, my $byte, 1 });
crash($writer);
close $pipe;
is(scalar cache_files($node), 0,      'recovery clears an unfinished cache file');
is(lists($node),              $lists, 'and the model is served');

unlink $file;
append_to_file("$file.part", 'the beginning of a model');
is(lists($node), $lists, 'an unfinished file that stayed is not read');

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

symlink '/dev/full', "$file.part" or die $!;
is(lists($node), $lists, 'a model is served when the disk of the cache is full');
ok($node->log_contains(qr/could not write file .*: No space left/), 'and the log says so');
is(scalar cache_files($node), 0, 'the failed write leaves no file');

is(sql($node, "SELECT version FROM recsys.retrain('shop')"), 2, 'retraining works after all that');

done_testing();
