package dev.treadle.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.testing.ChildJvm;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class DoctorIT {
    @TempDir
    Path sockets;

    @ParameterizedTest
    @CsvSource({
        "tooFew, TOO_FEW_PROCESSORS, render",
        "growing, GROWING_QUEUE, flood",
        "overloaded, OVERLOADED_PROCESSOR, link",
        "hog, CPU_HOG, poll",
        "convoy, LOCK_CONVOY, audit",
        "monitorConvoy, LOCK_CONVOY, log",
        "pool, POOL_EXHAUSTED, query",
        "slowConsumer, SLOW_CONSUMER, ship",
        "slowQueue, SLOW_CONSUMER, drain",
        "threads, THREADS_MULTIPLYING, callNative",
        "locked, LOCKED_THREAD_MISUSE, draw",
        "lockedExit, LOCKED_THREAD_MISUSE, draw",
        "leak, GOROUTINE_LEAK, answer",
        "growingLeak, GOROUTINE_LEAK, awaitReply",
        "churn, GOROUTINE_CHURN, scatter",
        "quota, MAX_PROCS_ABOVE_QUOTA,",
        "lockCycle, PARTIAL_DEADLOCK, transfer",
        "channelCycle, PARTIAL_DEADLOCK, relay"
    })
    void namesTheCauseAndTheMethodAndNothingElse(String ailment, String cause, String method) throws Exception {
        try (Patient patient = Patient.start(ChildJvm.agent(), sockets, Ailments.class, ailment)) {
            String answer = patient.ask("doctor", "--seconds", "1", "--gc", "--json");
            JsonNode findings = Patient.parse(answer).get("findings");
            assertThat(findings.size()).as(answer).isEqualTo(1);
            assertThat(findings.get(0).get("cause").asString()).as(answer).isEqualTo(cause);
            assertThat(findings.get(0).path("at").path("method").asString(""))
                    .as(answer)
                    .isEqualTo(method == null ? "" : Ailments.class.getName() + "." + method);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"healthy", "batch"})
    void saysThatAHealthyProgramIs(String program) throws Exception {
        try (Patient patient = Patient.start(ChildJvm.agent(), sockets, Ailments.class, program)) {
            assertThat(patient.ask("doctor", "--seconds", "1")).contains("Healthy:");
        }
    }
}
