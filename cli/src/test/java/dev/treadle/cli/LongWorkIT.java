package dev.treadle.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.cli.trace.Verdict;
import dev.treadle.testing.ChildJvm;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the commands show of work that is suspended or held back. */
@Timeout(120)
class LongWorkIT {
    @TempDir
    Path directory;

    @ParameterizedTest
    @CsvSource({
        "yielders, suspended, suspended",
        "yielders, long work, long-work",
        "burst, held behind long work, held",
        "memory, held for memory, held/memory"
    })
    void eachCommandNamesTheReason(String program, String reason, String metric) throws Exception {
        try (Patient patient = Patient.start(ChildJvm.agent(), "128m", directory, Crunchers.class, program)) {
            await(patient, "\\[runnable, " + reason + "[],]", "dump");
            await(patient, "\"status\":\"runnable\",\"delay\":\"" + reason + "\"", "dump", "--group", "--json");
            await(
                    patient,
                    "(?s)Held back[^\n]* [1-9]\\d* " + reason + ".*  runnable, " + reason,
                    "top",
                    "-n",
                    "1",
                    "--interval",
                    ".05");
            await(patient, "status=1\\(" + reason + "\\)", "schedtrace", "--detail", "-n", "1");
            await(patient, "/sched/goroutines/" + metric + ":goroutines +[1-9]", "metrics", "--seconds", "0");
        }
    }

    @Test
    void theDoctorNamesHogsThatAreMostlySuspendedAndATraceCanBeginAmongThem() throws Exception {
        try (Patient patient = Patient.start(ChildJvm.agent(), directory, Crunchers.class, "loops", "24")) {
            assertThat(patient.child().out()).contains("READY Optional.empty");
            patient.awaitDiagnosis(answer -> {
                Patient.assertFindings(answer, List.of("CPU_HOG loop"));
                assertThat(answer.toString()).contains("or more goroutines").doesNotContain("cannot suspend");
            });

            Path trace = directory.resolve("loops.jfr");
            var _ = patient.ask("trace", "--seconds", "0.3", "-o", trace.toString());
            assertThat(Verdict.of(trace).violations()).isEmpty();
        }
    }

    @Test
    void theDoctorTakesABurstThatThePolicyHoldsForABatch() throws Exception {
        try (Patient patient = Patient.start(ChildJvm.agent(), directory, Crunchers.class, "burst")) {
            patient.awaitDiagnosis(answer -> {
                Patient.assertFindings(answer, List.of());
                assertThat(answer.toString())
                        .contains("new goroutines behind long work")
                        .doesNotContain("Too few Ps", "CPU hog");
            });
        }
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "-Dtreadle.suspend=false | TURNED_OFF | treadle.suspend is false",
                "-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,address=127.0.0.1:0 | TAKEN | a debugger"
            })
    void statsAndTheDoctorSayWhyNothingIsSuspended(String flag, String state, String cause) throws Exception {
        try (Patient patient = Patient.start(ChildJvm.agent().flags(flag), directory, Crunchers.class, "loops")) {
            assertThat(patient.child().out()).contains("ready " + state);
            patient.awaitDiagnosis(answer -> assertThat(answer.toString())
                    .contains("CPU hog", "Crunchers.loop", "cannot suspend goroutines: " + cause));
        }
    }

    /** Goroutines take turns, so one answer need not show one in a given state. */
    private static void await(Patient patient, String pattern, String command, String... options) throws Exception {
        Pattern wanted = Pattern.compile(pattern);
        while (!wanted.matcher(patient.ask(command, options)).find()) Thread.sleep(10);
    }
}
