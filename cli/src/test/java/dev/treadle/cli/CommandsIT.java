package dev.treadle.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.treadle.testing.Checkout;
import dev.treadle.testing.ChildJvm;
import dev.treadle.testing.ChildJvm.Running;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

/** Every command, against one program. */
class CommandsIT {
    @TempDir
    static Path directory;

    private static Patient patient;

    @BeforeAll
    static void start() throws Exception {
        patient = Patient.start(ChildJvm.agent().flags("-Dtreadle.creators"), directory, Menagerie.class);
    }

    @AfterAll
    static void noCommandHasHarmedIt() throws Exception {
        try (Running child = patient.child()) {
            child.process().outputWriter().append('\n').flush();
            child.awaitOutput("all woke");
            assertThat(child.out()).doesNotContain("cleaned");
            assertThat(child.err()).isEmpty();
        }
    }

    @Test
    void psListsIt() throws Exception {
        var _ = patient.ask("metrics", "--seconds", "0"); // It waits for the socket.
        assertThat(Checkout.finish(Patient.cli(directory, "ps")).successfulOut())
                .containsPattern(patient.pid() + " +21 +\\d+ +2  dev.treadle.cli.Menagerie\n");
    }

    @Test
    void dumpHasGosFormatAndTheJdksWaits() throws Exception {
        String dump = patient.ask("dump");
        Matcher holder = Pattern.compile("goroutine (\\d+) \\[sleep]:\n(.+\n)+?.*Menagerie.hoard")
                .matcher(dump);
        assertThat(holder.find()).as(dump).isTrue();
        assertThat(dump)
                .contains("[synchronized, held by goroutine " + holder.group(1) + "]:")
                .contains("[ReentrantLock.lock, held by goroutine " + holder.group(1) + "]:")
                .contains("[LinkedBlockingQueue.take, name \"a\\x1b[2J\\x0a\"b\\x9b\"]:")
                .contains("[IO wait]:", "[syscall]:", "[chan send]:", "[sleep, locked to thread]:")
                .containsPattern("\n\\.\\.\\.10\\d frames elided\\.\\.\\.\n")
                .containsPattern(
                        "created by dev.treadle.cli.Menagerie.populate in goroutine 1\n\tMenagerie.java:\\d+\n\n")
                .doesNotContain("\033", "dev.treadle.internal");
        assertThat(patient.ask("dump", "--group")).startsWith("7 goroutines [chan receive]: ");
        JsonNode goroutines = Patient.parse(patient.ask("dump", "--json")).get("goroutines");
        assertThat(goroutines.size()).isEqualTo(21);
        assertThat(goroutines.findValuesAsString("name")).contains(Menagerie.NASTY_NAME);
    }

    @Test
    void leaksKeepsProofApartFromSuspicionAndLeavesTheGoroutines() throws Exception {
        JsonNode leaks = Patient.parse(patient.ask("leaks", "--gc", "--older-than", "0", "--json"));
        assertThat(leaks.at("/proved/count").asInt()).isEqualTo(3);
        assertThat(leaks.get("proved").toString()).contains("Menagerie.leak").doesNotContain("chan receive");
        assertThat(leaks.get("suspected").toString()).contains("chan receive").doesNotContain("IO wait", "chan send");
        assertThat(patient.ask("leaks", "--gc", "--older-than", "3600"))
                .startsWith("PROVED: 3 goroutines can never wake\n\n3 goroutines [chan send]")
                .contains("SUSPECTED: 0 goroutines");
    }

    @Test
    void schedtracePrintsGosLines() throws Exception {
        Path file = directory.resolve("sched.txt");
        assertThat(patient.ask("schedtrace", "--interval", ".01", "-n", "3", "-o", file.toString()))
                .isEmpty();
        assertThat(Files.readAllLines(file))
                .hasSize(3)
                .allMatch(line ->
                        line.matches("SCHED \\d+ms: gomaxprocs=2 .* \\[ \\d+ \\d+ ] schedticks=\\[ \\d+ \\d+ ]"));
        JsonNode detail = Patient.parse(patient.ask("schedtrace", "--detail", "-n", "1", "--json"));
        assertThat(detail.at("/schedulers/0/detail").findValuesAsString("status"))
                .contains("4(chan receive)", "3()");
    }

    @Test
    void topAndMetricsCountStatesAndSampleLatency() throws Exception {
        assertThat(patient.ask("top", "-n", "1", "--interval", ".1"))
                .contains("Goroutines  21: ", "1 in syscalls")
                .containsPattern("\n   1 .*\\d+%")
                .containsPattern(" 3  chan send +dev.treadle.cli.Menagerie.leak");
        JsonNode metrics = Patient.parse(patient.ask("metrics", "--json"));
        assertThat(metrics.get("/sched/goroutines/not-in-go:goroutines").asInt())
                .isEqualTo(1);
        assertThat(metrics.get("/sched/latencies:seconds").get("samples").asInt())
                .isPositive();
    }

    @ParameterizedTest
    @CsvSource({
        "goroutine, ' 3 +14.29%', leak, ",
        "goroutineleak, ' 3 +100%', leak, hoard",
        "threadcreate, ' 1 +\\S+%', readInput, leak",
        "wall, ' \\S+%', leak, ",
        "block, ' 100%', contend, release",
        "mutex, ' 100%', release, hoard"
    })
    void goToolPprofReadsEachProfile(String kind, String share, String method, String absent) throws Exception {
        assumeTrue(System.getenv("CI") != null || hasGo(), "go is not on the PATH");
        String file = directory.resolve(kind + ".pb.gz").toString();
        var _ = patient.ask("profile", kind, "-o", file, "--seconds", ".3");
        var pprof = new ProcessBuilder("go", "tool", "pprof", "-top", "-nodefraction=0", file);
        pprof.environment().put("GOGC", "400"); // Go compiles the tool on first use.
        String top = Checkout.finish(pprof).successfulOut();
        assertThat(top).containsPattern(share + "  dev.treadle.cli.Menagerie." + method + "\n");
        if (absent != null) assertThat(top).doesNotContain("Menagerie." + absent);
    }

    @Test
    void thePidIsOptionalWithOneProgram() throws Exception {
        var _ = patient.ask("metrics", "--seconds", "0"); // It waits for the socket.
        Path page = directory.resolve("goroutines.HTML");
        var _ = Checkout.finish(Patient.cli(directory, "profile", "Goroutine", "-o", page.toString()))
                .successfulOut();
        assertThat(page).content().startsWith("<!DOCTYPE html>").contains("Process " + patient.pid() + ", goroutine");
    }

    @Test
    void newFilesFollowTheUmaskAndAReplacedOneKeepsItsPermissions() throws Exception {
        Path trace = directory.resolve("umask.jfr");
        Path profile = directory.resolve("umask.pb.gz");
        Path page = directory.resolve("umask.html");
        ProcessBuilder view = Patient.cli(directory, "view", trace.toString());
        view.command().removeAll(List.of("--dir", directory.toString()));
        withUmask027(patient.command("trace", "--seconds", ".1", "-o", trace.toString()));
        withUmask027(patient.command("profile", "goroutine", "-o", profile.toString()));
        withUmask027(view);
        for (Path file : List.of(trace, profile, page)) {
            assertThat(Files.getPosixFilePermissions(file)).isEqualTo(PosixFilePermissions.fromString("rw-r-----"));
        }

        Files.setPosixFilePermissions(Files.writeString(page, "old"), PosixFilePermissions.fromString("rw-------"));
        withUmask027(view);
        assertThat(page).content().contains("Treadle trace");
        assertThat(Files.getPosixFilePermissions(page)).isEqualTo(PosixFilePermissions.fromString("rw-------"));
    }

    private static void withUmask027(ProcessBuilder command) throws Exception {
        var words = new ArrayList<>(List.of("sh", "-c", "umask 027 && exec \"$@\"", "sh"));
        words.addAll(command.command());
        var _ = Checkout.finish(new ProcessBuilder(words)).successfulOut();
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void progressShowsOnATerminalAndIsErased() throws Exception {
        // It is ended once it has shown something, however slow the machine is.
        String command = patient.command("doctor", "--seconds", "300").command().stream()
                .map(word -> "'" + word + "'")
                .collect(Collectors.joining(" ", "exec ", ""));
        var terminal = new ProcessBuilder("script", "-qfc", command, "/dev/null");
        terminal.environment().put("TERM", "xterm");
        try (var doctor = new Running(terminal)) {
            doctor.awaitOutput(" s left");
            doctor.process().descendants().forEach(ProcessHandle::destroy);
            assertThat(doctor.await().out()).contains("\r\033[KWatching [").endsWith(" s left\r\033[K");
        }
        assertThat(patient.run("metrics", "--seconds", ".7").err()).isEmpty();
    }

    private static boolean hasGo() throws InterruptedException {
        try {
            return Checkout.finish(new ProcessBuilder("go", "version")).status() == 0;
        } catch (IOException e) {
            return false;
        }
    }
}
