package dev.treadle.internal.os;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ProcessLoadTest {
    @TempDir
    Path root;

    @Test
    void readsTheQuotaThatBitesAndOnlyTheProgramsThreads() throws IOException {
        write("proc/self/cgroup", "0::/pod/app");
        write("proc/self/mountinfo", "30 25 0:26 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw");
        write("sys/fs/cgroup/pod/app/cpu.stat", "usage_usec 5\nnr_periods 0\nnr_throttled 0");
        write("sys/fs/cgroup/pod/cpu.stat", "usage_usec 5\nnr_periods 40\nnr_throttled 30");
        write("sys/fs/cgroup/cpu.stat", "usage_usec 5");
        write("proc/self/limits", "Max open files            1024                 4096                 files");
        write("proc/self/fd/0", "");
        write("proc/self/stat", "9 (a) b) S 1 9 9 0 -1 4194304 100 0 0 0 7 5 0 0 20");
        write("proc/stat", "cpu  10 2 1 500 70 1 1 1 0 0");
        threads("1 2 3");
        ProcessLoad before = ProcessLoad.of(root);
        threads("11 32 4");
        ProcessLoad after = ProcessLoad.of(root);
        assertThat(after.since(before)).isEqualTo(new ProcessLoad.ThreadTimes(20, 60));
        assertThat(after).isEqualTo(new ProcessLoad(120_000_000, 160_000_000, after.threads(), 40, 30, 1, 1024));
    }

    private void threads(String times) throws IOException {
        String[] names = {"treadle-M0", "pool-1-thread-1", "treadle-doctor", "C2 CompilerThre"};
        for (int id = 0; id < names.length; id++) {
            write("proc/self/task/" + id + "/comm", names[id]);
            write("proc/self/task/" + id + "/schedstat", times);
        }
    }

    private void write(String name, String text) throws IOException {
        Path file = root.resolve(name);
        Files.createDirectories(file.getParent());
        Files.writeString(file, text + "\n");
    }
}
