package dev.treadle.cli.profile;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.CodedInputStream;
import com.google.protobuf.WireFormat;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.zip.GZIPInputStream;

/**
 * The last column of a profile in pprof's format, which is the one that pprof shows too. The numbers of the fields are those
 * of its {@code profile.proto}.
 *
 * @param type what is measured, such as {@code cpu}
 * @param unit such as {@code nanoseconds} or {@code count}
 * @param durationNanos 0 for a profile of one moment
 */
record Profile(String type, String unit, long durationNanos, List<Sample> samples) {
    /** Far more than any profile of Treadle's, and a limit on what a damaged file can unpack to. */
    private static final int MOST_BYTES = 256 << 20;

    /** The stack has its innermost method first. */
    record Sample(List<String> stack, long value) {}

    static Profile read(InputStream gzipped) throws IOException {
        byte[] bytes = new GZIPInputStream(gzipped).readNBytes(MOST_BYTES + 1);
        if (bytes.length > MOST_BYTES) throw new IOException("it unpacks to more than " + (MOST_BYTES >> 20) + " MB");
        Message profile = new Message(bytes);
        List<String> strings =
                profile.bytes(6).stream().map(text -> new String(text, UTF_8)).toList();
        List<Message> columns = profile.messages(1);
        if (columns.isEmpty()) throw damaged();

        Map<Long, String> functions = new HashMap<>();
        for (Message function : profile.messages(5)) functions.put(function.number(1), at(strings, function.number(2)));
        Map<Long, List<String>> locations = new HashMap<>();
        for (Message location : profile.messages(4)) {
            List<String> inlined = new ArrayList<>();
            for (Message line : location.messages(4)) inlined.add(lookUp(functions, line.number(1)));
            locations.put(location.number(1), inlined);
        }
        List<Sample> samples = new ArrayList<>();
        for (Message sample : profile.messages(2)) {
            List<String> stack = new ArrayList<>();
            for (long location : sample.numbers(1)) stack.addAll(lookUp(locations, location));
            samples.add(new Sample(stack, at(sample.numbers(2), columns.size() - 1)));
        }
        Message column = columns.getLast();
        return new Profile(at(strings, column.number(1)), at(strings, column.number(2)), profile.number(10), samples);
    }

    private static <T> T at(List<T> list, long index) throws IOException {
        if (index < 0 || index >= list.size()) throw damaged();
        return list.get((int) index);
    }

    private static <T> T lookUp(Map<Long, T> table, long id) throws IOException {
        T found = table.get(id);
        if (found == null) throw damaged();
        return found;
    }

    private static IOException damaged() {
        return new IOException("it is not a whole profile in pprof's format");
    }

    /** The fields of one message, by number. */
    private static final class Message {
        private final Map<Integer, List<Long>> numbers = new HashMap<>();
        private final Map<Integer, List<byte[]>> bytes = new HashMap<>();

        Message(byte[] encoded) throws IOException {
            try {
                CodedInputStream in = open(encoded);
                for (int tag = in.readTag(); tag != 0; tag = in.readTag()) {
                    int field = WireFormat.getTagFieldNumber(tag);
                    switch (WireFormat.getTagWireType(tag)) {
                        case WireFormat.WIRETYPE_VARINT ->
                            numbers.computeIfAbsent(field, _ -> new ArrayList<>())
                                    .add(in.readInt64());
                        case WireFormat.WIRETYPE_LENGTH_DELIMITED ->
                            bytes.computeIfAbsent(field, _ -> new ArrayList<>()).add(in.readByteArray());
                        default -> in.skipField(tag);
                    }
                }
            } catch (IOException e) {
                throw damaged();
            }
        }

        private static CodedInputStream open(byte[] encoded) {
            return CodedInputStream.newInstance(
                    new ByteArrayInputStream(encoded), Math.clamp(encoded.length, 16, 4096));
        }

        long number(int field) {
            return numbers.getOrDefault(field, List.of(0L)).getLast();
        }

        /** Treadle writes a repeated number as many fields, and pprof packs them into one. */
        List<Long> numbers(int field) throws IOException {
            List<Long> all = new ArrayList<>(numbers.getOrDefault(field, List.of()));
            for (byte[] packed : bytes(field)) {
                for (CodedInputStream in = open(packed); !in.isAtEnd(); ) all.add(in.readInt64());
            }
            return all;
        }

        List<byte[]> bytes(int field) {
            return bytes.getOrDefault(field, List.of());
        }

        List<Message> messages(int field) throws IOException {
            List<Message> all = new ArrayList<>();
            for (byte[] encoded : bytes(field)) all.add(new Message(encoded));
            return all;
        }
    }
}
