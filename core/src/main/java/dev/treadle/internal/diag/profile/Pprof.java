package dev.treadle.internal.diag.profile;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.treadle.internal.config.Text;
import dev.treadle.internal.diag.Frames;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.zip.GZIPOutputStream;

/** Builds a profile in pprof's format. The numbers of the fields are those of its {@code profile.proto}. */
final class Pprof {
    private static final int MAPPING_ID = 1;
    private static final int LENGTH_DELIMITED = 2;
    /** No class has this name. */
    private static final String STATE = "[state]";

    private final Message profile = new Message();
    private final Map<String, Integer> strings = new HashMap<>();
    private final Map<String, Integer> functions = new HashMap<>();
    private final Map<StackTraceElement, Integer> locations = new HashMap<>();

    /** Each column is a type and a unit, as in {@code "delay/nanoseconds"}. */
    Pprof(String... columns) {
        string("");
        for (String column : columns) profile.add(1, valueType(column));
        profile.add(11, valueType(columns[0])).add(12, 1);
        profile.add(9, ChronoUnit.NANOS.between(Instant.EPOCH, Instant.now()));
        // A mapping that says that it has its functions, files and lines keeps pprof from looking for a binary.
        profile.add(
                3,
                new Message()
                        .add(1, MAPPING_ID)
                        .add(5, string("java"))
                        .add(7, 1)
                        .add(8, 1)
                        .add(9, 1));
    }

    /** Stands for a stack where there is none. */
    static List<StackTraceElement> placeholder(String what) {
        return List.of(new StackTraceElement("treadle", what, null, 0));
    }

    /** Stands for what a goroutine is doing, above its innermost frame. */
    static List<StackTraceElement> state(String status) {
        return List.of(new StackTraceElement(STATE, status, null, 0));
    }

    void setDuration(long nanos) {
        profile.add(10, nanos);
    }

    void add(List<StackTraceElement> stack, long... values) {
        add("", stack, values);
    }

    /** Labels the sample with a scheduling group, unless that name is empty. */
    void add(String group, List<StackTraceElement> stack, long... values) {
        var sample = new Message();
        if (!group.isEmpty())
            sample.add(3, new Message().add(1, string("group")).add(2, string(Text.inert(group))));
        for (StackTraceElement frame : stack.isEmpty() ? placeholder("notStarted") : stack) {
            sample.add(1, location(frame));
        }
        for (long value : values) sample.add(2, value);
        profile.add(2, sample);
    }

    /** Leaves the stream open. */
    void writeTo(OutputStream out) throws IOException {
        var packed = new ByteArrayOutputStream();
        try (var gzip = new GZIPOutputStream(packed)) {
            profile.bytes.writeTo(gzip);
        }
        packed.writeTo(out);
    }

    private Message valueType(String column) {
        String[] parts = column.split("/", -1);
        return new Message().add(1, string(parts[0])).add(2, string(parts[1]));
    }

    private int location(StackTraceElement frame) {
        return locations.computeIfAbsent(frame, _ -> {
            int id = locations.size() + 1;
            Message line = new Message().add(1, function(frame)).add(2, Math.max(frame.getLineNumber(), 0));
            profile.add(4, new Message().add(1, id).add(2, MAPPING_ID).add(4, line));
            return id;
        });
    }

    private int function(StackTraceElement frame) {
        String label = frame.getClassName().equals(STATE)
                ? "[" + Text.inert(frame.getMethodName()) + "]"
                : Frames.method(frame);
        return functions.computeIfAbsent(label, name -> {
            int id = functions.size() + 1;
            int file = string(Text.inert(Objects.requireNonNullElse(frame.getFileName(), "")));
            profile.add(5, new Message().add(1, id).add(2, string(name)).add(4, file));
            return id;
        });
    }

    private int string(String text) {
        return strings.computeIfAbsent(text, _ -> {
            profile.add(6, text.getBytes(UTF_8));
            return strings.size();
        });
    }

    private static final class Message {
        final ByteArrayOutputStream bytes = new ByteArrayOutputStream();

        Message add(int field, long value) {
            varint((long) field << 3);
            varint(value);
            return this;
        }

        Message add(int field, Message inner) {
            return add(field, inner.bytes.toByteArray());
        }

        Message add(int field, byte[] content) {
            varint(((long) field << 3) | LENGTH_DELIMITED);
            varint(content.length);
            bytes.writeBytes(content);
            return this;
        }

        private void varint(long value) {
            long rest = value;
            for (; (rest & ~0x7FL) != 0; rest >>>= 7) bytes.write((int) (rest & 0x7F) | 0x80);
            bytes.write((int) rest);
        }
    }
}
