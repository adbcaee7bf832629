package dev.treadle.agent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.treadle.testing.ChildJvm;
import dev.treadle.testing.ChildJvm.Running;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** Under a real {@code RLIMIT_NPROC}, and with none. */
@EnabledOnOs(OS.LINUX)
class ThreadLimitIT {
    /** A user with no other process, since the limit counts those too. */
    private static final String USER = "54321";

    @Test
    void blockedGoroutinesLeaveThreadsForTheProgram(@TempDir Path folder) throws Exception {
        assumeTrue(System.getProperty("user.name").equals("root"), "only root can become another user");
        Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxr-xr-x"));
        Path jar = Files.copy(ChildJvm.treadleJar(), folder.resolve("treadle.jar"));
        Path program = folder.resolve(Blocker.class.getName().replace('.', '/') + ".class");
        Files.createDirectories(program.getParent());
        try (InputStream in =
                Blocker.class.getResourceAsStream(program.getFileName().toString())) {
            Files.copy(in, program);
        }
        String pipe = folder.resolve("pipe").toString();
        assertThat(new ProcessBuilder("mkfifo", "-m666", pipe).start().waitFor())
                .isZero();
        var command = new ProcessBuilder(
                "setpriv",
                "--reuid=" + USER,
                "--regid=" + USER,
                "--clear-groups",
                "prlimit",
                "--nproc=120",
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:ActiveProcessorCount=2",
                "-XX:-UsePerfData",
                "-javaagent:" + jar,
                "-cp",
                folder.toString(),
                Blocker.class.getName(),
                pipe);

        try (var child = new Running(command.directory(folder.toFile()))) {
            child.awaitOutput("work waits");
            child.process().outputWriter().append('\n').flush();
            var result = child.await();
            // The JVM would log each refused thread here.
            assertThat(result.successfulOut()).isEqualTo("all done\n");
            assertThat(result.err())
                    .containsOnlyOnce("work waits")
                    .contains("the user's limit of 120 processes", "Blocker.blockOn");
        }
    }

    /** Blocks more goroutines than it may have threads, and then, when told through stdin, starts threads of its own. */
    static final class Blocker {
        private static final int COUNT = 200;

        static void main(String[] args) throws Exception {
            try (var feed = new RandomAccessFile(args[0], "rw")) {
                var goroutines = new ArrayList<Thread>();
                for (int i = 0; i < COUNT; i++) goroutines.add(Thread.startVirtualThread(() -> blockOn(args[0])));
                IO.readln();
                var running = new CountDownLatch(30);
                for (int i = 0; i < 30; i++) {
                    Thread.ofPlatform().daemon().start(() -> {
                        running.countDown();
                        while (true) LockSupport.park();
                    });
                }
                running.await();
                feed.write(new byte[COUNT]);
                for (Thread goroutine : goroutines) goroutine.join();
                IO.println("all done");
            }
        }

        private static void blockOn(String pipe) {
            try (var in = new FileInputStream(pipe)) {
                if (in.read() < 0) throw new IOException("the pipe has ended");
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    @Test
    void aProgramWithFewThreadsReadsNoLimit() throws Exception {
        assertThat(ChildJvm.agent()
                        .flags("-Xlog:class+load")
                        .run(OneThread.class)
                        .successfulOut())
                .contains("ThreadBudget")
                .doesNotContain("internal.os.ThreadLimit");
    }

    static final class OneThread {
        static void main() throws InterruptedException {
            Thread.startVirtualThread(() -> {}).join();
        }
    }
}
