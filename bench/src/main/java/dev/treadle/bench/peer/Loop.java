package dev.treadle.bench.peer;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** The everyday loops of the row {@code loops}, each with the passes that take a thread about 30 ms. */
public enum Loop {
    FOREACH(12_000),
    ACCESSORS(150_000),
    BUFFER(30_000),
    SEGMENT(22_000),
    SERIES(5000),
    MATRIX(160),
    STRINGS(2500),
    MAP(600),
    RECURSION(1200),
    STREAMS(3800),
    BCRYPT(6),
    JACKSON(600);

    private static final int THREADS_PER_CORE = 4;

    private final int passes;

    Loop(int passes) {
        this.passes = passes;
    }

    public static int threads() {
        return THREADS_PER_CORE * Runtime.getRuntime().availableProcessors();
    }

    public int passes() {
        return passes;
    }

    public String step() {
        return "loops-" + name().toLowerCase(Locale.ROOT);
    }

    static Loop ofStep(String step) {
        return valueOf(step.substring(step.indexOf('-') + 1).toUpperCase(Locale.ROOT));
    }

    /** Returns a checksum, and the CPU nanoseconds that the whole process used. */
    List<Long> onVirtualThreads(int count) throws InterruptedException, ExecutionException {
        long cpuBefore = ProcessCpu.nanos();
        var results = new ArrayList<Future<Long>>();
        try (var executor = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int i = threads(); i > 0; i--) {
                results.add(executor.submit(() -> repeat(count)));
            }
        }
        long cpu = ProcessCpu.nanos() - cpuBefore;
        long checksum = results.getFirst().get();
        for (Future<Long> result : results) {
            if (result.get() != checksum) throw new IllegalStateException(step() + " differs between threads");
        }
        return List.of(checksum, cpu);
    }

    private long repeat(int count) {
        LoopBodies.Pass pass = switch (this) {
            case FOREACH -> LoopBodies.forEach();
            case ACCESSORS -> LoopBodies.accessors();
            case BUFFER -> LoopBodies.buffer();
            case SEGMENT -> LoopBodies.segment();
            case SERIES -> LoopBodies.series();
            case MATRIX -> LoopBodies.matrix();
            case STRINGS -> LoopBodies.strings();
            case MAP -> LoopBodies.map();
            case RECURSION -> LoopBodies.recursion();
            case STREAMS -> LoopBodies.streams();
            case BCRYPT -> LoopBodies.bcrypt();
            case JACKSON -> LoopBodies.jackson();
        };
        long checksum = 0;
        for (int number = 0; number < count; number++) checksum = 31 * checksum + pass.run(number);
        return checksum;
    }
}
