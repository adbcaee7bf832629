package dev.treadle.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.testing.Checkout;
import dev.treadle.testing.ChildJvm;
import dev.treadle.testing.ChildJvm.Result;
import dev.treadle.testing.ChildJvm.Running;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Who can reach a program, and what the commands say when they cannot. */
class ControlSocketIT {
    @TempDir
    Path directory;

    @Test
    void aLibraryOpensASocketForItsOwnerAloneAndRemovesIt() throws Exception {
        ChildJvm jvm = ChildJvm.library().flags("-XX:+UseZGC").env("GODEBUG", "schedtrace=100,scheddetail=1");
        try (Patient patient = Patient.start(jvm, directory, Menagerie.class, "open")) {
            Path socket = sockets().getFirst();
            assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(socket)))
                    .isEqualTo("rw-------");
            assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(socket.getParent())))
                    .isEqualTo("rwx------");
            patient.child().awaitOutput(": status=4(chan send) m=nil lockedm=nil\n");

            assertThat(patient.ask("leaks", "--gc")).contains("since ZGC cannot keep", "PROVED: 0");
            assertThat(patient.ask("leaks", "--free")).startsWith("PROVED: 3 goroutines");
            patient.child().awaitOutput("cleaned");

            Files.setPosixFilePermissions(socket.getParent(), PosixFilePermissions.fromString("rwxrwxrwx"));
            assertFails(patient.run("dump"), "must be a directory of this user's with mode 700");
            patient.child().signal("TERM");
            var _ = patient.child().await();
            assertThat(socket).doesNotExist();
        }
    }

    @Test
    void aProcessWithoutASocketIsNamed() throws Exception {
        assertFails(Checkout.finish(Patient.cli(directory, "dump", "99999999")), "there is no process 99999999");
        String stock = String.valueOf(ProcessHandle.current().pid());
        assertFails(Checkout.finish(Patient.cli(directory, "doctor", stock)), "has no control socket");
    }

    @Test
    void commandsAnswerBeforeTheFirstVirtualThread() throws Exception {
        try (Patient patient = Patient.start(ChildJvm.agent(), directory, NoVirtualThread.class)) {
            patient.awaitDiagnosis(answer -> assertThat(answer.toString()).contains("Goroutines: 0.", "Ps: 2."));
        }
    }

    static final class NoVirtualThread {
        public static void main(String[] args) throws InterruptedException {
            System.out.println("ready");
            Thread.sleep(300_000);
        }
    }

    @Test
    void aSettingForbidsTheSocket() throws Exception {
        try (Patient patient = Patient.start(
                ChildJvm.agent().flags("-Dtreadle.control=false"), directory, Ailments.class, "healthy")) {
            assertFails(patient.run("dump"), "has no control socket");
        }
    }

    @Test
    void commandsAnswerWhileEveryThreadIsBlocked() throws Exception {
        try (Patient patient =
                Patient.start(ChildJvm.agent().flags("-Dtreadle.maxThreads=3"), directory, Ailments.class, "threads")) {
            assertThat(patient.ask("dump", "--group")).contains("Ailments.callNative", "[runnable]");
            patient.awaitDiagnosis(answer -> assertThat(answer.toString()).contains("Threads: 3.", "LIMIT_REACHED"));
        }
    }

    @Test
    void eitherEndMayBeKilledMidway() throws Exception {
        try (Patient patient = Patient.start(ChildJvm.agent(), directory, Ailments.class, "threads")) {
            Path kept = Files.writeString(directory.resolve("kept.pb.gz"), "earlier");
            assertFails(patient.run("profile", "block", "-o", kept + "/x"), "cannot write " + kept + "/x");
            try (var top = new Running(patient.command("top", "--interval", ".05"))) {
                top.awaitOutput("Goroutines  40");
            }
            try (var profile = new Running(
                            patient.command("profile", "block", "--seconds", "300", "-o", kept.toString()));
                    var trace = new Running(patient.command("schedtrace"))) {
                trace.awaitOutput("SCHED");
                assertThat(patient.child().err()).isEmpty();
                patient.child().process().destroyForcibly().waitFor();
                assertFails(trace.await(), "exited, or closed its socket, before it had answered");
                assertFails(profile.await(), "process " + patient.pid());
            }
            assertThat(kept).hasContent("earlier");
        }
        assertThat(sockets()).hasSize(1);
        assertThat(Checkout.finish(Patient.cli(directory, "ps", "--json")).successfulOut())
                .isEqualTo("{\"processes\":[]}\n");
        assertThat(sockets()).isEmpty();
    }

    /** No suspending and no detaching: nothing but the two loops will ever run. */
    @Test
    void commandsAnswerWhileNoProcessorIsToBeHad() throws Exception {
        ChildJvm jvm = ChildJvm.agent().flags("-Dtreadle.suspend=false", "-Dtreadle.maxDetached=0");
        try (Patient patient = Patient.start(jvm, directory, Jam.class)) {
            assertThat(patient.ask("dump", "--group")).contains("[running]", "Jam.spin", "[runnable]");
            patient.awaitFindings(List.of("CPU_HOG spin"));
        }
    }

    static final class Jam {
        public static void main(String[] args) throws InterruptedException {
            // One that blocks for a moment in the JVM has its P handed on, so each that begins is followed by another.
            var begun = new Semaphore(0);
            int started = 0;
            do {
                Thread.startVirtualThread(() -> spin(begun));
                if (++started == 3) System.out.println("ready");
            } while (begun.tryAcquire(5, TimeUnit.MINUTES));
        }

        private static void spin(Semaphore begun) {
            begun.release();
            while (!Ailments.stop) Thread.onSpinWait();
        }
    }

    static void assertFails(Result result, String message) {
        assertThat(result.err()).startsWith("treadle: ").contains(message).hasLineCount(1);
        assertThat(result.status()).isEqualTo(1);
    }

    private List<Path> sockets() throws IOException {
        try (Stream<Path> files = Files.walk(directory)) {
            return files.filter(file -> file.toString().endsWith(".sock")).toList();
        }
    }
}
