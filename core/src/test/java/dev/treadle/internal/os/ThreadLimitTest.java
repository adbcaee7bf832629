package dev.treadle.internal.os;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Reads copies of the kernel's files. */
class ThreadLimitTest {
    @TempDir
    Path root;

    @Test
    void withoutTheFilesThereIsNoLimit() {
        assertThat(ThreadLimit.nearest(root)).isEmpty();
    }

    @Test
    void theUsersThreadsCountInEveryProcess() throws IOException {
        limitUser(1000, "200");
        process("77", 1000, 30);
        process("78", 1001, 500);
        assertThat(ThreadLimit.nearest(root))
                .contains(new ThreadLimit("the user's limit of 200 processes (ulimit -u)", 150));
    }

    @Test
    void aDistantLimitIsJudgedByTheSystemsTotalUnlessThatIsFalse() throws IOException {
        limitUser(1000, "5000");
        assertThat(free()).isEqualTo(5000 - 600);
        write("proc/loadavg", "0.00 0.00 0.00 0/0 0");
        assertThat(free()).isEqualTo(5000 - 20);
    }

    @Test
    void unlimitedIsNoLimit() throws IOException {
        limitUser(1000, "unlimited");
        assertThat(ThreadLimit.nearest(root)).isEmpty();
    }

    @Test
    void rootIsExemptExceptInAUserNamespace() throws IOException {
        limitUser(0, "200");
        assertThat(ThreadLimit.nearest(root)).isEmpty();
        write("proc/self/uid_map", "         0       1000          1");
        assertThat(free()).isEqualTo(180);
    }

    @Test
    void anAncestorInCgroupsV2CanBeTheNearest() throws IOException {
        limitUser(1000, "200");
        write("proc/self/cgroup", "0::/system.slice/a:b.service");
        write("proc/self/mountinfo", "35 24 0:30 / /sys/fs/cgroup rw,nosuid shared:9 - cgroup2 cgroup2 rw,nsdelegate");
        cgroup("sys/fs/cgroup/system.slice/a:b.service", "max", 20);
        cgroup("sys/fs/cgroup/system.slice", "300", 260);
        assertThat(ThreadLimit.nearest(root))
                .contains(new ThreadLimit("the cgroup's limit of 300 tasks (pids.max)", 40));
    }

    @Test
    void aContainerInCgroupsV1HasOnlyItsOwnPartMounted() throws IOException {
        write("proc/self/cgroup", "9:cpu,cpuacct:/other\n8:pids:/docker/a\\x2db/app\n0::/");
        write("proc/self/mountinfo", """
                37 36 0:33 / /sys/fs/cgroup/cpu rw - cgroup cgroup rw,cpu,cpuacct
                44 36 0:40 /docker/a\\134x2db /sys/fs/cgroup/pids ro - cgroup cgroup rw,pids
                """);
        cgroup("sys/fs/cgroup/cpu/other", "1", 0);
        cgroup("sys/fs/cgroup/pids", "100", 30);
        assertThat(free()).isEqualTo(70);
        cgroup("sys/fs/cgroup/pids/app", "50", 25);
        assertThat(free()).isEqualTo(25);
    }

    private long free() {
        return ThreadLimit.nearest(root).orElseThrow().free();
    }

    /** This process has 20 of the system's 600 threads. */
    private void limitUser(int user, String limit) throws IOException {
        write("proc/self/limits", "Max cpu time    unlimited   unlimited\nMax processes    " + limit + "    unlimited");
        write("proc/self/uid_map", "         0          0 4294967295");
        write("proc/loadavg", "0.47 2.06 1.31 1/600 16258");
        process("self", user, 20);
        process("42", user, 20);
    }

    private void process(String id, int user, int threads) throws IOException {
        write(
                "proc/" + id + "/status",
                "Name:\tjava\nUid:\t%d\t7\t7\t7\nThreads:\t%d\nCapEff:\t0000000000000000".formatted(user, threads));
    }

    private void cgroup(String directory, String most, int current) throws IOException {
        write(directory + "/pids.max", most);
        write(directory + "/pids.current", Integer.toString(current));
    }

    private void write(String file, String text) throws IOException {
        Files.createDirectories(root.resolve(file).getParent());
        Files.writeString(root.resolve(file), text + "\n");
    }
}
