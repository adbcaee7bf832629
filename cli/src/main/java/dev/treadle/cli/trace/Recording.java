package dev.treadle.cli.trace;

import dev.treadle.internal.trace.EventKind;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordedThread;
import jdk.jfr.consumer.RecordingFile;
import org.jspecify.annotations.Nullable;

/** Reads a file's events in order. No event depends on a later chunk, so it holds only one at a time. */
final class Recording {
    /** Within one tick of the clock, what lets go of a G or a P comes before what takes it. */
    private static final Comparator<Event> ORDER =
            Comparator.comparingLong(Event::time).thenComparingInt(event -> takes(event.kind()) ? 1 : 0);

    final List<String> warnings = new ArrayList<>();
    Instant start = Instant.EPOCH;
    long pid;
    long version;

    private final World world;
    private final Consumer<Event> consumer;
    private final Map<String, Layout> layouts = new HashMap<>();
    private final List<Event> chunk = new ArrayList<>();
    private long origin = -1;
    private boolean complete;

    private record Layout(EventKind kind, List<EventKind.Field> fields) {}

    Recording(World world, Consumer<Event> consumer) {
        this.world = world;
        this.consumer = consumer;
    }

    void read(Path file) throws IOException {
        if (Files.exists(file) && !Files.isRegularFile(file))
            throw new UnreadableTraceException("it is not a regular file");
        try (FileChannel in = FileChannel.open(file)) {
            long whole = Chunks.wholeBytes(in);
            if (whole == in.size()) {
                readWhole(file);
            } else {
                warnings.add(
                        "The file is truncated or damaged: its last " + (in.size() - whole) + " bytes are left out.");
                readStart(in, whole);
            }
        }
        if (!complete && warnings.isEmpty()) {
            warnings.add("The recording has no end: it is still going on, its program was killed, or its disk filled.");
        }
    }

    private void readStart(FileChannel in, long length) throws IOException {
        Path copy = Files.createTempFile("treadle-trace", ".jfr");
        try {
            try (var out = Channels.newChannel(Files.newOutputStream(copy))) {
                for (long at = 0; at < length; ) at += in.transferTo(at, length - at, out);
            }
            readWhole(copy);
        } finally {
            Files.delete(copy);
        }
    }

    private void readWhole(Path file) throws IOException {
        try (RecordingFile in = open(file)) {
            while (in.hasMoreEvents()) {
                Event event;
                try {
                    event = convert(in.readEvent());
                } catch (UnreadableTraceException e) {
                    throw e;
                } catch (IOException | RuntimeException | InternalError e) {
                    warnings.add("The file is damaged (" + e.getMessage() + "). Only what comes before that is shown.");
                    return;
                }
                if (event != null && !accept(event)) break;
            }
            if (origin < 0) throw foreign();
            flush();
        }
    }

    private static RecordingFile open(Path file) throws IOException {
        try {
            return new RecordingFile(file);
        } catch (IOException | RuntimeException | InternalError e) {
            throw new UnreadableTraceException(
                    "its first chunk is damaged, or of a newer JFR (" + e.getMessage() + ")");
        }
    }

    private boolean accept(Event event) {
        if (event.kind() == EventKind.CHUNK) {
            flush();
            if (complete) {
                warnings.add("Another recording follows the end of this one, and is left out.");
                return false;
            }
        }
        complete |= event.kind() == EventKind.COMPLETE;
        chunk.add(event);
        return true;
    }

    private void flush() {
        chunk.sort(ORDER);
        chunk.forEach(consumer);
        chunk.clear();
    }

    /** Returns null for an event that a later release has added. */
    private @Nullable Event convert(RecordedEvent recorded) throws UnreadableTraceException {
        Layout layout = layouts.computeIfAbsent(recorded.getEventType().getName(), _ -> layoutOf(recorded));
        if (origin < 0) begin(recorded, layout);
        if (layout == null) return null;
        int scheduler = 0;
        int processor = 0;
        long subject = 0;
        long other = 0;
        String text = "";
        String cause = "";
        for (EventKind.Field field : layout.fields()) {
            switch (field.slot()) {
                case SCHEDULER -> scheduler = Math.toIntExact(recorded.getLong(field.name()));
                case PROCESSOR -> processor = Math.toIntExact(recorded.getLong(field.name()));
                case SUBJECT -> subject = recorded.getLong(field.name());
                case OTHER -> other = recorded.getLong(field.name());
                case TEXT -> text = Objects.requireNonNull(recorded.getString(field.name()), "a text is missing");
                case CAUSE -> cause = Objects.requireNonNull(recorded.getString(field.name()), "a cause is missing");
            }
        }
        long time = recorded.getLong("startTime") - origin;
        return new Event(
                time, layout.kind(), thread(recorded.getThread()), scheduler, processor, subject, other, text, cause);
    }

    /** Leaves out the fields that were added after the file was written. */
    private static @Nullable Layout layoutOf(RecordedEvent recorded) {
        for (EventKind kind : EventKind.values()) {
            if (!kind.eventName().equals(recorded.getEventType().getName())) continue;
            return new Layout(
                    kind,
                    kind.fields().stream()
                            .filter(field -> recorded.hasField(field.name()))
                            .toList());
        }
        return null;
    }

    private void begin(RecordedEvent first, @Nullable Layout layout) throws UnreadableTraceException {
        if (layout == null || layout.kind() != EventKind.CHUNK) throw foreign();
        version = first.getLong("version");
        if (version > EventKind.VERSION) {
            throw new UnreadableTraceException("it has format version " + version + ", and this Treadle reads up to "
                    + EventKind.VERSION + ". View it with a newer Treadle");
        }
        origin = first.getLong("startTime");
        start = first.getStartTime();
        pid = first.getLong("pid");
    }

    private Actor thread(RecordedThread recorded) {
        Actor actor = world.thread(recorded.getJavaThreadId());
        if (actor.name.isEmpty()) actor.name = recorded.getJavaName();
        return actor;
    }

    private static UnreadableTraceException foreign() {
        return new UnreadableTraceException("it is a JFR recording, but not a trace of Treadle's");
    }

    private static boolean takes(EventKind kind) {
        return kind == EventKind.RUN
                || kind == EventKind.STEAL
                || kind == EventKind.PROCESSOR_START
                || kind == EventKind.GRANT;
    }
}
