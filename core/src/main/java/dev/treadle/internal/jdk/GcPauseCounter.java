package dev.treadle.internal.jdk;

import static java.lang.invoke.MethodType.methodType;
import static java.nio.charset.StandardCharsets.US_ASCII;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles.Lookup;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** One kind of collector pause, from the counters that {@code jstat} reads. The MXBeans give only milliseconds. */
public final class GcPauseCounter {
    // Offsets in the counters' header, and in each entry.
    private static final int FIRST_ENTRY = 24;
    private static final int ENTRY_COUNT = 28;
    private static final int ENTRY_NAME = 4;
    private static final int ENTRY_VALUE = 16;

    private final Counters counters;
    private final String prefix;

    /** In the time of {@link System#nanoTime}. One that is in progress ends before it starts. */
    public record Pause(long number, long start, long end) {}

    /** Ticks are nanoseconds since {@code origin}, except on Windows. */
    private record Counters(ByteBuffer memory, Map<String, Integer> offsets, long origin, double nanosPerTick) {
        int offset(String name) {
            return Objects.requireNonNull(offsets.get(name));
        }

        long time(int offset) {
            return origin + (long) (memory.getLong(offset) * nanosPerTick);
        }
    }

    private final int invocations;
    private final int entry;
    private final int exit;

    private GcPauseCounter(Counters counters, String prefix) {
        this.counters = counters;
        this.prefix = prefix;
        this.invocations = counters.offset(prefix + "invocations");
        this.entry = counters.offset(prefix + "lastEntryTime");
        this.exit = counters.offset(prefix + "lastExitTime");
    }

    /** Returns none under {@code -XX:-UsePerfData}. */
    public static List<GcPauseCounter> all() {
        return all(read());
    }

    /** Reads another JVM's file of counters. The times of its pauses then tell only their order. */
    public static List<GcPauseCounter> in(ByteBuffer file) {
        return all(new Counters(file, index(file.order(ByteOrder.nativeOrder())), 0, 1));
    }

    private static List<GcPauseCounter> all(Counters counters) {
        var all = new ArrayList<GcPauseCounter>();
        for (int i = 0; i < 4; i++) {
            String prefix = "sun.gc.collector." + i + ".";
            if (counters.offsets().containsKey(prefix + "name")) all.add(new GcPauseCounter(counters, prefix));
        }
        return all;
    }

    public String name() {
        return text(counters.memory(), counters.offset(prefix + "name"));
    }

    public Pause lastPause() {
        while (true) {
            var pause = new Pause(counters.memory().getLong(invocations), counters.time(entry), counters.time(exit));
            VarHandle.acquireFence();
            if (pause.number() == counters.memory().getLong(invocations)) return pause;
        }
    }

    private static Counters read() {
        try {
            Class<?> type = JavaBase.load("jdk.internal.perf.Perf");
            Lookup lookup = JavaBase.lookupIn(type);
            Object perf = lookup.findStatic(type, "getPerf", methodType(type)).invoke();
            var memory = (ByteBuffer) lookup.bind(perf, "attach", methodType(ByteBuffer.class, int.class))
                    .invokeExact(0);
            double nanosPerTick = 1e9
                    / (long) lookup.bind(perf, "highResFrequency", methodType(long.class))
                            .invokeExact();
            MethodHandle ticks = lookup.bind(perf, "highResCounter", methodType(long.class));
            long origin = Long.MAX_VALUE;
            // The first calls are slow, and the quickest pair of readings is the truest.
            for (int i = 0; i < 4; i++) {
                long elapsed = (long) ((long) ticks.invokeExact() * nanosPerTick);
                origin = Math.min(origin, System.nanoTime() - elapsed);
            }
            return new Counters(memory, index(memory.order(ByteOrder.nativeOrder())), origin, nanosPerTick);
        } catch (Throwable e) {
            throw JavaBase.mismatch(e);
        }
    }

    private static Map<String, Integer> index(ByteBuffer memory) {
        Map<String, Integer> offsets = new HashMap<>();
        if (memory.capacity() == 0) return offsets;
        int at = memory.getInt(FIRST_ENTRY);
        for (int left = memory.getInt(ENTRY_COUNT); left > 0; left--, at += memory.getInt(at)) {
            offsets.put(text(memory, at + memory.getInt(at + ENTRY_NAME)), at + memory.getInt(at + ENTRY_VALUE));
        }
        return offsets;
    }

    private static String text(ByteBuffer memory, int start) {
        int length = 0;
        while (memory.get(start + length) != 0) length++;
        byte[] bytes = new byte[length];
        memory.get(start, bytes);
        return new String(bytes, US_ASCII);
    }
}
