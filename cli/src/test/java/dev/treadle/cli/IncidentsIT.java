package dev.treadle.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.cli.trace.Views;
import dev.treadle.testing.ChildJvm;
import dev.treadle.testing.ChildJvm.Result;
import dev.treadle.testing.ChildJvm.Running;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the agent saves by itself under {@code treadle.incidents}. */
class IncidentsIT {
    private static final String OLD = "treadle-20200101T000000.000Z-7-";
    private static final String NEWER = "treadle-20210101T000000.000Z-7-";

    @TempDir
    Path directory;

    @Test
    void whileEveryProcessorIsStuckItSavesAllThreeAndDeletesOnlyItsOwnOldest() throws Exception {
        Path outside = sparse("outside", 9 << 20);
        List<Path> kept = List.of(
                sparse(NEWER + "trace.jfr", 1 << 20),
                sparse(OLD + "trace.jfr.keep", 9 << 20),
                Files.createSymbolicLink(directory.resolve(OLD + "diagnosis.txt"), outside),
                Files.createDirectory(directory.resolve("treadle-20190101T000000.000Z-7-dump.txt")),
                outside);
        List<Path> oldest = List.of(sparse(OLD + "trace.jfr", 3 << 20), sparse(OLD + "dump.txt", 10));
        ChildJvm jvm = watched(directory, "750 ms")
                .flags("-Dtreadle.suspend=false", "-Dtreadle.maxDetached=0", "-Dtreadle.incidents.maxSize=4Mi");
        try (Running program = jvm.start(ControlSocketIT.Jam.class)) {
            String name = awaitIncident(program);
            assertThat(Path.of(name + "diagnosis.txt"))
                    .content()
                    .startsWith("At 20")
                    .contains("Jam.spin");
            assertThat(Path.of(name + "dump.txt")).content().contains("[running]", "[runnable]");
            var views = new Views(Path.of(name + "trace.jfr"), 0, Long.MAX_VALUE, _ -> {});
            assertThat(String.join("\n", views.summary())).contains("Jam");
            for (String part : List.of("diagnosis.txt", "dump.txt", "trace.jfr")) {
                assertThat(mode(Path.of(name + part))).isEqualTo("rw-------");
            }
            assertThat(program.err()).containsPattern("had waited .* for a P|stood still");
            assertThat(kept).allMatch(Files::exists);
            assertThat(oldest).noneMatch(Files::exists);

            // The Ps stay stuck for all of the doctor's watch, and a second incident would begin with its trace.
            var _ = Patient.cli(
                            directory,
                            "doctor",
                            String.valueOf(program.process().pid()),
                            "--seconds",
                            "1")
                    .start()
                    .waitFor();
            try (Stream<Path> files = Files.list(directory)) {
                assertThat(files.filter(file ->
                                file.toString().endsWith(program.process().pid() + "-trace.jfr")))
                        .hasSize(1);
            }
        }
    }

    @Test
    void aDeadlockIsSavedThoughTheProcessorsAreIdle() throws Exception {
        Path fresh = directory.resolve("not/yet there");
        try (Running program = watched(fresh, "1s").start(Embrace.class)) {
            String name = awaitIncident(program);
            assertThat(Path.of(name + "diagnosis.txt")).content().containsIgnoringCase("deadlock");
            assertThat(Path.of(name + "dump.txt")).content().contains("Embrace.lockBoth");
            assertThat(mode(fresh)).isEqualTo("rwx------");
        }
    }

    static final class Embrace {
        public static void main(String[] args) throws InterruptedException {
            var first = new ReentrantLock();
            var second = new ReentrantLock();
            var holding = new CountDownLatch(2);
            Thread.startVirtualThread(() -> lockBoth(first, second, holding));
            Thread.startVirtualThread(() -> lockBoth(second, first, holding)).join();
        }

        @SuppressWarnings("LockNotBeforeTry") // It never gets the second.
        private static void lockBoth(Lock first, Lock second, CountDownLatch holding) {
            first.lock();
            holding.countDown();
            while (holding.getCount() > 0) LockSupport.parkNanos(1_000_000);
            second.lock();
        }
    }

    @Test
    void aDirectoryThatCannotBeUsedStopsTheJvm() throws Exception {
        Path file = sparse("file", 1);
        Result result = watched(file, "1s").run(Embrace.class);
        ControlSocketIT.assertFails(
                result, "Bad setting treadle.incidents=" + file + ": " + file + " is not a directory");
    }

    private ChildJvm watched(Path incidents, String threshold) {
        return ChildJvm.agent()
                .flags("-Dtreadle.incidents=" + incidents, "-Dtreadle.incidents.threshold=" + threshold)
                .flags("-Dtreadle.control.dir=" + directory, "-XX:ActiveProcessorCount=2");
    }

    /** Returns the start of its files' paths. */
    private static String awaitIncident(Running program) throws Exception {
        program.awaitOutput(". Saved ");
        assertThat(program.err()).endsWith("-*\n");
        return program.err().replaceFirst("(?s).*\\. Saved (.*)\\*\n", "$1");
    }

    private Path sparse(String name, long bytes) throws IOException {
        try (var file = new RandomAccessFile(directory.resolve(name).toFile(), "rw")) {
            file.setLength(bytes);
        }
        return directory.resolve(name);
    }

    private static String mode(Path file) throws IOException {
        return PosixFilePermissions.toString(Files.getPosixFilePermissions(file));
    }
}
