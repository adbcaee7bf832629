package dev.treadle.bench.ordinary;

import java.util.Locale;

/** Plain Java programs that are meant to suffer from preemption and from the responsive policy. */
public enum Program {
    PARSE(256, 50),
    BUFFERS(160, 6),
    PIPELINE(32, 220),
    FORKJOIN(128, 11),
    KEEPALIVE(64, 60),
    HALFLONG(64, 180),
    MEDIUM(32, 1500),
    FILES(64, 180),
    CONTENDED(32, 24),
    GZIP(64, 60);

    private final int heapMegabytes;
    private final int size;

    Program(int heapMegabytes, int size) {
        this.heapMegabytes = heapMegabytes;
        this.size = size;
    }

    /** A heap that is comfortable for the stock JDK on two cores, and not generous. */
    public String heapFlag() {
        return "-Xmx" + heapMegabytes + "m";
    }

    /** Reads "name percent", does that much of the program's work, and prints the nanoseconds that it took and its size. */
    static void main() throws Exception {
        for (String line = IO.readln(); line != null; line = IO.readln()) {
            String[] words = line.split(" ", -1);
            Program program = valueOf(words[0].toUpperCase(Locale.ROOT));
            int count = Math.ceilDiv(program.size * Integer.parseInt(words[1]), 100);
            long start = System.nanoTime();
            program.run(count);
            IO.println((System.nanoTime() - start) + " " + count);
        }
    }

    private void run(int count) throws Exception {
        switch (this) {
            case PARSE -> Parse.run(count);
            case BUFFERS -> Buffers.run(count);
            case PIPELINE -> Pipeline.run(count);
            case FORKJOIN -> ForkJoin.run(count);
            case KEEPALIVE -> KeepAlive.run(count);
            case HALFLONG -> HalfLong.run(count);
            case MEDIUM -> Medium.run(count);
            case FILES -> FileJobs.run(count);
            case CONTENDED -> Contended.run(count);
            case GZIP -> Gzip.run(count);
        }
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
