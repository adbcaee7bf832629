package dev.treadle.internal.incident;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.treadle.internal.config.JdkModules;
import dev.treadle.internal.config.StandardError;
import dev.treadle.internal.config.Text;
import dev.treadle.internal.diag.dump.GoroutineDump;
import dev.treadle.internal.diag.dump.GoroutineGroup;
import dev.treadle.internal.diag.dump.GoroutineList;
import dev.treadle.internal.doctor.Verdict;
import dev.treadle.internal.trace.RingSink;
import dev.treadle.internal.trace.Tracing;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;

/**
 * Keeps the last seconds of trace, and saves them with a dump and a diagnosis. The program is sick by then, so each part
 * is bounded in memory, and one that fails leaves the others. An incident takes less than half of the directory's limit.
 */
final class IncidentWriter {
    private static final Duration WATCH = Duration.ofSeconds(3);
    /** How much of the trace comes before the trouble's start. */
    private static final Duration LEAD = Duration.ofSeconds(5);

    private static final long MOST_TRACE_BYTES = 16 << 20;
    private static final long MOST_TEXT_BYTES = 4 << 20;
    /** What describing a live goroutine adds to a trace, with room for a name. */
    private static final int BYTES_PER_GOROUTINE = 64;

    private static final byte[] CUT = "\n...the rest is left out for its size.\n".getBytes(UTF_8);

    private final IncidentFiles files;
    private final long windowNanos;
    private final long traceBytes;
    private final int textBytes;
    private RingSink ring;

    /** Starts to trace. */
    IncidentWriter(IncidentFiles files, long mostBytes, Duration threshold) {
        long heapShare = Runtime.getRuntime().maxMemory() / 32;
        this.files = files;
        this.windowNanos = LEAD.plus(threshold).toNanos();
        this.traceBytes = Math.min(Math.min(mostBytes / 4, heapShare), MOST_TRACE_BYTES);
        this.textBytes = (int) Math.min(Math.min(mostBytes / 10, heapShare), MOST_TEXT_BYTES);
        this.ring = startRing();
    }

    /** Saves an incident, the parts that fade soonest first. */
    void save(String reason) {
        var incident = new Incident(reason);
        incident.write(IncidentFiles.TRACE, this::trace);
        incident.write(IncidentFiles.DUMP, this::dump);
        incident.finish(() -> examine().text());
    }

    /** Saves an incident only if the doctor finds something wrong, and tells whether it did. */
    boolean saveIfSick(String reason) {
        var incident = new Incident(reason);
        List<byte[]> trace = incident.attempt(IncidentFiles.TRACE, this::trace);
        Verdict verdict = examine();
        if (verdict.findings().isEmpty()) return false;
        incident.write(IncidentFiles.TRACE, () -> trace);
        incident.write(IncidentFiles.DUMP, this::dump);
        incident.finish(verdict::text);
        return true;
    }

    private static Verdict examine() {
        return Verdict.reach(WATCH, false, IncidentWatcher::sleep);
    }

    private RingSink startRing() {
        var fresh = new RingSink(windowNanos, traceBytes);
        Tracing.recorder().start(fresh, false);
        return fresh;
    }

    private List<byte[]> trace() throws IOException {
        try {
            boolean fewGoroutines = GoroutineList.strideFor((int) (traceBytes / 2 / BYTES_PER_GOROUTINE)) == 1;
            List<byte[]> chunks = fewGoroutines
                    ? Tracing.recorder().save(ring)
                    : Tracing.recorder().saveEvents(ring);
            while (IncidentFiles.size(chunks) > traceBytes) chunks.removeFirst();
            return chunks;
        } catch (IOException stopped) {
            ring = startRing(); // As after the heap was full.
            throw stopped;
        }
    }

    private List<byte[]> dump() {
        var text = new StringBuilder();
        for (GoroutineGroup group : GoroutineGroup.of(GoroutineList.snapshots())) {
            if (text.length() > textBytes) break;
            text.append(text.isEmpty() ? "" : "\n").append(GoroutineDump.text(group));
        }
        return bounded(text.toString());
    }

    private List<byte[]> bounded(String text) {
        byte[] bytes = text.getBytes(UTF_8);
        if (bytes.length <= textBytes) return List.of(bytes);
        int end = textBytes - CUT.length;
        while (end > 0 && bytes[end] != '\n') end--;
        return List.of(Arrays.copyOf(bytes, end), CUT);
    }

    /** One incident, while it is being saved. */
    private final class Incident {
        private final Instant time = Instant.now();
        private final String name = IncidentFiles.name(time);
        private final String reason;
        private final List<String> failures = new ArrayList<>();
        private boolean savedSome;

        Incident(String reason) {
            this.reason = reason;
        }

        /** Returns nothing if the step fails. */
        List<byte[]> attempt(String part, Callable<List<byte[]>> step) {
            try {
                return step.call();
            } catch (Exception | LinkageError | VirtualMachineError e) {
                failures.add("No " + part + ": " + Text.inert(JdkModules.describe(e)));
                return List.of();
            }
        }

        void write(String part, Callable<List<byte[]>> source) {
            var _ = attempt(part, () -> {
                List<byte[]> content = source.call();
                if (!content.isEmpty()) files.write(name, part, content);
                savedSome |= !content.isEmpty();
                return content;
            });
        }

        /** Reports last, since a standard error that nobody reads may be the very trouble. */
        void finish(Callable<String> diagnosis) {
            write(IncidentFiles.DIAGNOSIS, () -> {
                String text = diagnosis.call();
                return bounded("At " + time + ", " + reason + ".\n" + String.join("\n", failures)
                        + (failures.isEmpty() ? "\n" : "\n\n") + text);
            });
            String saved =
                    savedSome ? "Saved " + Text.inert(files.path(name, "*").toString()) : "Saved nothing.";
            StandardError.warn(reason + ". " + saved + (failures.isEmpty() ? "" : " " + String.join(" ", failures)));
        }
    }
}
