package dev.treadle.internal.os;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.FileInputStream;
import java.io.IOException;
import java.util.BitSet;
import java.util.OptionalInt;

/** The CPUs that Linux lets the calling thread use, whatever its quota. */
public final class Affinity {
    private static final String KEY = "Cpus_allowed_list:";

    private Affinity() {}

    /** Returns nothing on other systems. Reads files, since linking a native call would slow every start. */
    public static OptionalInt allowedCpus() {
        try {
            String status = read("/proc/thread-self/status");
            int start = status.indexOf(KEY);
            if (start < 0) return OptionalInt.empty();
            BitSet cpus = parse(status.substring(start + KEY.length(), status.indexOf('\n', start)));
            cpus.and(parse(read("/sys/devices/system/cpu/online")));
            return cpus.isEmpty() ? OptionalInt.empty() : OptionalInt.of(cpus.cardinality());
        } catch (IOException | NumberFormatException e) {
            return OptionalInt.empty();
        }
    }

    /** Parses a list such as {@code 0-3,8}. */
    private static BitSet parse(String list) {
        var cpus = new BitSet();
        for (String range : list.strip().split(",", -1)) {
            String[] ends = range.split("-", -1);
            cpus.set(Integer.parseInt(ends[0]), Integer.parseInt(ends[ends.length - 1]) + 1);
        }
        return cpus;
    }

    private static String read(String path) throws IOException {
        try (var in = new FileInputStream(path)) {
            return new String(in.readAllBytes(), ISO_8859_1);
        }
    }
}
