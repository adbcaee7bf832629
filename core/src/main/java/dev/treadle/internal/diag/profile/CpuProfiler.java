package dev.treadle.internal.diag.profile;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.treadle.internal.capability.Capability;
import dev.treadle.internal.diag.Frames;
import dev.treadle.internal.jdk.JfrOptions;
import dev.treadle.internal.jdk.UnsupportedJvmException;
import dev.treadle.internal.timer.Clock;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import jdk.jfr.FlightRecorder;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordedMethod;
import jdk.jfr.consumer.RecordedStackTrace;
import jdk.jfr.consumer.RecordingFile;
import org.jspecify.annotations.Nullable;

/**
 * Records where the JVM's threads use the CPU, with JFR. On Linux JFR samples each thread by its CPU clock, native calls
 * included. Elsewhere it samples, by the wall clock, a few of the threads that are in Java code.
 *
 * <p>Loading this class needs the module {@code jdk.jfr}, so nothing else may refer to that module.
 */
public final class CpuProfiler implements Profiler {
    private static final String BY_CPU_CLOCK = "jdk.CPUTimeSample";
    private static final String LOST = "jdk.CPUTimeSamplesLost";
    private static final String BY_WALL_CLOCK = "jdk.ExecutionSample";
    private static final Duration PERIOD = Duration.ofMillis(10);
    /** JFR's default of 64 cuts the roots off a framework's stacks. */
    private static final int STACK_DEPTH = 512;
    /** JFR aborts the JVM when its disk fills. It keeps this much, a chunk in progress, and our copy of both. */
    private static final long MOST_BYTES = 16 << 20;

    private static final long LEAST_FREE_BYTES = 4 * MOST_BYTES;

    private final boolean byCpuClock = "Linux".equals(System.getProperty("os.name"));
    private final Recording recording;
    private final Instant start;
    private final long startedAt;
    private final long cpuAtStart;

    @GuardedBy("this")
    private @Nullable Pprof result;

    @GuardedBy("this")
    private @Nullable IOException failure;

    private CpuProfiler() {
        recording = new Recording();
        try {
            recording.setName("treadle profile");
            recording.setMaxSize(MOST_BYTES);
            if (byCpuClock) {
                recording.enable(BY_CPU_CLOCK).withStackTrace().with("throttle", PERIOD.toMillis() + "ms");
                recording.enable(LOST);
            } else {
                recording.enable(BY_WALL_CLOCK).withPeriod(PERIOD);
            }
            recording.start();
        } catch (RuntimeException | Error e) {
            recording.close();
            throw e;
        }
        start = Instant.now();
        startedAt = Clock.now();
        cpuAtStart = processCpuNanos();
    }

    /** Throws {@link IllegalStateException} if JFR cannot record in this JVM. */
    public static Profiler start() {
        if (!FlightRecorder.isAvailable()) throw new IllegalStateException("a CPU profile needs JFR, which is off");
        Path scratch = Path.of(System.getProperty("java.io.tmpdir"));
        if (!Files.isWritable(scratch) || scratch.toFile().getUsableSpace() < LEAST_FREE_BYTES) {
            throw new IllegalStateException("a CPU profile needs " + (LEAST_FREE_BYTES >> 20)
                    + " MB that it can write in java.io.tmpdir, which is " + scratch);
        }
        try {
            if (!FlightRecorder.isInitialized()) JfrOptions.raiseStackDepth(STACK_DEPTH);
        } catch (UnsupportedJvmException e) {
            Capability.JFR_STACK_DEPTH.warnLeftOut(e);
        }
        return new CpuProfiler();
    }

    @Override
    public synchronized void writeTo(OutputStream out) throws IOException {
        if (failure != null) throw new IOException(failure.getMessage(), failure);
        (result == null ? read() : result).writeTo(out);
    }

    @Override
    public synchronized void close() {
        if (result != null || failure != null) return;
        try (recording) {
            result = read();
        } catch (IOException e) {
            failure = e;
        }
    }

    private Pprof read() throws IOException {
        long duration = Clock.now() - startedAt;
        long cpu = processCpuNanos() - cpuAtStart;
        Instant end = Instant.now();
        var times = new StackTimes();
        Path copy = Files.createTempFile("treadle", ".jfr");
        try {
            recording.dump(copy);
            try (var events = new RecordingFile(copy)) {
                while (events.hasMoreEvents()) {
                    RecordedEvent event = events.readEvent();
                    if (!event.getStartTime().isBefore(start)
                            && !event.getStartTime().isAfter(end)) add(event, times);
                }
            }
        } finally {
            Files.deleteIfExists(copy);
        }
        // JFR samples only threads that run Java code, which leaves mostly the collector and the compilers.
        long rest = cpu - times.nanos();
        if (byCpuClock && rest >= PERIOD.toNanos()) {
            times.add(Pprof.placeholder("collectorAndCompilers"), rest / PERIOD.toNanos(), rest);
        }
        return times.toProfile("cpu", duration);
    }

    /** The file also has the events that other recordings have asked for. */
    private void add(RecordedEvent event, StackTimes times) {
        String type = event.getEventType().getName();
        if (!byCpuClock) {
            if (type.equals(BY_WALL_CLOCK)) times.add(stack(event.getStackTrace()), 1, PERIOD.toNanos());
        } else if (type.equals(BY_CPU_CLOCK)) {
            times.add(
                    stack(event.getStackTrace()),
                    1,
                    event.getDuration("samplingPeriod").toNanos());
        } else if (type.equals(LOST)) {
            int lost = event.getInt("lostSamples");
            times.add(stack(null), lost, lost * PERIOD.toNanos());
        }
    }

    private static List<StackTraceElement> stack(@Nullable RecordedStackTrace trace) {
        if (trace == null || trace.getFrames().isEmpty()) return Pprof.placeholder("stackNotSeen");
        StackTraceElement[] all = trace.getFrames().stream()
                .filter(frame -> frame.getMethod() != null && !frame.getMethod().isHidden())
                .map(frame -> {
                    RecordedMethod method = frame.getMethod();
                    return new StackTraceElement(
                            method.getType().getName(), method.getName(), null, frame.getLineNumber());
                })
                .toArray(StackTraceElement[]::new);
        // Outside the program's code the scheduler's own frames are the answer, so they are not hidden there.
        List<StackTraceElement> visible = Frames.visible(all);
        var stack = new ArrayList<>(visible.stream().anyMatch(Frames::isProgram) ? visible : List.of(all));
        if (trace.isTruncated()) stack.addAll(Pprof.placeholder("truncated"));
        return stack.isEmpty() ? Pprof.placeholder("stackNotSeen") : stack;
    }

    private static long processCpuNanos() {
        return ProcessHandle.current()
                .info()
                .totalCpuDuration()
                .orElse(Duration.ZERO)
                .toNanos();
    }
}
