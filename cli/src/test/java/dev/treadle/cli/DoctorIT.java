package dev.treadle.cli;

import dev.treadle.testing.ChildJvm;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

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
            patient.awaitFindings(List.of(method == null ? cause : cause + " " + method), "--gc");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"healthy", "batch", "longBatch", "clients"})
    void findsNothingInAHealthyProgram(String program) throws Exception {
        try (Patient patient = Patient.start(ChildJvm.agent(), sockets, Ailments.class, program)) {
            patient.awaitFindings(List.of());
        }
    }
}
