package dev.treadle.stress;

import static dev.treadle.stress.Activity.expect;

import com.sun.management.HotSpotDiagnosticMXBean;
import com.sun.management.HotSpotDiagnosticMXBean.ThreadDumpFormat;
import java.io.IOException;
import java.lang.instrument.UnmodifiableClassException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Random;
import java.util.regex.Matcher;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingFile;

/** A tool that stops or inspects every thread, as an operator's would. Each checks its own result. */
enum Observer {
    GOROUTINE_DUMPS(400),
    STACK_TRACES(200),
    THREAD_DUMPS(400),
    JFR_RECORDINGS(2000),
    RETRANSFORMS(1000);

    /** The pauses are long enough to leave most of the CPU to the work. */
    final int longestPauseMillis;

    Observer(int longestPauseMillis) {
        this.longestPauseMillis = longestPauseMillis;
    }

    /** @param file a path of its own, where nothing is yet */
    void observe(Random random, Path file) throws IOException, InterruptedException, UnmodifiableClassException {
        switch (this) {
            case GOROUTINE_DUMPS -> expect(Soak.dump().contains("goroutine"), "a dump shows no goroutine");
            case STACK_TRACES ->
                expect(
                        Thread.getAllStackTraces().keySet().stream()
                                .anyMatch(thread -> thread.getName().equals(Soak.WATCHDOG)),
                        "the stack traces lack a thread");
            case THREAD_DUMPS -> dumpThreads(random, file);
            case JFR_RECORDINGS -> record(random, file);
            case RETRANSFORMS -> StressAgent.retransform(random.nextBoolean() ? Arithmetic.class : Matcher.class);
        }
    }

    private static void dumpThreads(Random random, Path file) throws IOException {
        ThreadDumpFormat format = random.nextBoolean() ? ThreadDumpFormat.JSON : ThreadDumpFormat.TEXT_PLAIN;
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpThreads(file.toString(), format);
        expect(Files.readString(file).contains(Soak.WATCHDOG), "a thread dump lacks a thread");
    }

    private static void record(Random random, Path file) throws IOException, InterruptedException {
        try (var recording = new Recording()) {
            recording.enable("jdk.ExecutionSample").withPeriod(Duration.ofMillis(2));
            recording.enable("jdk.NativeMethodSample").withPeriod(Duration.ofMillis(2));
            recording.enable("jdk.JavaMonitorEnter").withStackTrace();
            recording.enable("jdk.ThreadDump").with("period", "endChunk");
            recording.start();
            Thread.sleep(random.nextInt(500));
            recording.stop();
            recording.dump(file);
        }
        try (var events = new RecordingFile(file)) {
            expect(events.hasMoreEvents(), "a recording is empty");
        }
    }
}
