package dev.treadle.cli.trace;

import static dev.treadle.testing.Checkout.finish;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.internal.sched.Inspector.Delay;
import dev.treadle.testing.Await;
import dev.treadle.testing.Checkout;
import dev.treadle.testing.ChildJvm;
import dev.treadle.testing.ChildJvm.Result;
import dev.treadle.testing.ChildJvm.Running;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Recording and viewing from the command line. */
@Timeout(300)
class TraceIT {
    @TempDir
    Path directory;

    private Path file;

    @BeforeEach
    void nameFile() {
        file = directory.resolve("a trace.jfr");
    }

    @ParameterizedTest
    @CsvSource({"return, 0", "exit, 3"})
    void theFileIsCompleteHoweverMainEnds(String program, int status) throws Exception {
        assertThat(finish(run(program, "--trace", file.toString())).status()).isEqualTo(status);
        Recorded recorded = Recorded.sound(file);
        assertThat(recorded.analysis().regions).containsOnlyKeys("work");
        assertThat(recorded.analysis().groups).containsOnlyKeys("main", "player");
    }

    @Test
    void loopsAndBurstsOfLongJobsKeepTheRulesAndShowWhyTheyWait() throws Exception {
        finish(run("policy", "--trace", file.toString(), "-J-Dtreadle.maxProcs=2", "-J-Xmx128m"))
                .successfulOut();
        Analysis analysis = Recorded.sound(file).analysis();
        assertThat(analysis.all.times.delayed(Delay.SUSPENDED)).isPositive();
        assertThat(analysis.all.times.delayed(Delay.LONG_WORK)).isPositive();
        assertThat(analysis.groups.get("job").times.delayed(Delay.HELD)).isPositive();
        assertThat(analysis.gaps.containsKey(Replay.MEMORY) || analysis.all.times.delayed(Delay.HELD_FOR_MEMORY) > 0)
                .isTrue();
    }

    @Test
    void tracingDoesNotHideADeadlock() throws Exception {
        assertThat(finish(run("deadlock", "--trace=" + file)).err()).contains("deadlock");
        Recorded recorded = Recorded.of(file);
        assertThat(recorded.replay().warnings()).isEmpty();
        assertThat(recorded.blocked(recorded.group("main"), "chan receive")).isPositive();
    }

    @Test
    void aRunningProgramIsTracedBesideItsOwnRecordingUntilItIsTerminated() throws Exception {
        Path timed = directory.resolve("timed.jfr");
        Path cancelled = directory.resolve("cancelled.jfr");
        try (var program = new Running(run("serve", "--trace", file.toString()))) {
            program.awaitOutput("worked");
            String pid = String.valueOf(program.process().pid());
            finish(treadle("trace", pid, "--seconds", "0.3", "-o", timed.toString()))
                    .successfulOut();
            try (var command = new Running(treadle("trace", pid, "--seconds", "1000", "-o", cancelled.toString()))) {
                Await.until(() -> cancelled.toFile().length() > 0);
                command.signal("TERM");
                command.await();
            }
            program.signal("TERM");
            assertThat(program.await().status()).isEqualTo(143);
        }
        assertThat(Recorded.sound(file).analysis().regions).containsOnlyKeys("work");
        assertThat(Recorded.sound(cancelled).analysis().groups).containsKey("main");
        Recorded part = Recorded.sound(timed);
        assertThat(part.replay().to()).isGreaterThanOrEqualTo(300_000_000);
        assertThat(part.analysis().regions).isEmpty();
        // One that began before the recording, and does nothing in it.
        assertThat(part.analysis().groups.values())
                .anyMatch(group -> group.name.startsWith("Programs.")
                        && part.blocked(group, "chan receive") == part.replay().to());
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void aFullDiskEndsTheRecordingAndNotTheProgram() throws Exception {
        Result result = finish(run("return", "--trace", "/dev/full"));
        assertThat(result.successfulOut()).isEqualTo("worked\n");
        assertThat(result.err()).containsOnlyOnce("the trace to /dev/full has ended early: No space left on device");
    }

    @Test
    void aFileThatCannotBeOpenedStopsTheProgramBeforeItStarts() throws Exception {
        Result result =
                finish(run("return", "--trace", directory.resolve("no/such.jfr").toString()));
        assertThat(result.status()).isEqualTo(1);
        assertThat(result.out()).isEmpty();
        assertThat(result.err()).contains("Cannot write the trace", "such.jfr").doesNotContain("Exception");
        assertThat(finish(treadle("run", "--trace", "Program.java")).err()).contains("--trace needs a file");
    }

    @Test
    void lostEventsAreReportedAndCauseNoFalseAlarm() throws Exception {
        ChildJvm.library()
                .flags("-Xmx32m")
                .run(Programs.class, "overload", file.toString())
                .successfulOut();
        Recorded recorded = Recorded.of(file);
        assertThat(recorded.replay().lostEvents).isGreaterThan(10_000);
        assertThat(recorded.replay().warnings()).anyMatch(warning -> warning.startsWith("Events were lost"));
        assertThat(recorded.replay().checker.violations).isEmpty();
        assertThat(recorded.analysis().regions).containsOnlyKeys("work");
    }

    @ParameterizedTest
    @CsvSource({
        "drop, a runnable G is forgotten: G%s has waited in P0's runnext",
        "duplicate, G%s",
        "idle, not one M for each P"
    })
    void theCheckerCatchesABrokenScheduler(String mistake, String finding) throws Exception {
        String victim = finish(
                        run(mistake, "--trace", file.toString(), "-J-Dtreadle.maxProcs=1", "-J-Dtreadle.suspend=false"))
                .successfulOut();
        Result check = finish(treadle("view", "--check", file.toString()));
        assertThat(check.status()).isEqualTo(1);
        assertThat(check.out()).contains(finding.formatted(victim));
    }

    @Test
    void viewWritesBesideTheRecordingAndLosesNothingOnFailure() throws Exception {
        Files.copy(Recorded.VERSION_1, file);
        Path page = directory.resolve("a trace.html");
        finish(treadle("view", file.toString())).successfulOut();
        assertThat(page).content().startsWith("<!doctype html>");
        assertThat(finish(treadle("view", file.toString(), "-o", file.toString()))
                        .err())
                .contains("the recording itself");
        assertThat(file).hasSameBinaryContentAs(Recorded.VERSION_1);

        Files.write(file, new byte[0]);
        assertThat(finish(treadle("view", file.toString())))
                .isEqualTo(new Result(1, "", "treadle: cannot view " + file + ": it is empty.\n"));
        assertThat(page).content().startsWith("<!doctype html>");
    }

    private static ProcessBuilder run(String program, String... options) {
        var args = new ArrayList<>(List.of("run"));
        args.addAll(List.of(options));
        args.addAll(List.of("-cp", System.getProperty("java.class.path"), Programs.class.getName(), program));
        return treadle(args.toArray(String[]::new));
    }

    private static ProcessBuilder treadle(String... args) {
        return Checkout.THIS.treadle(args);
    }
}
