package dev.treadle.bench.peer;

/** The program of the row {@code start}. */
public final class OneThread {
    private OneThread() {}

    static void main() throws InterruptedException {
        Thread.startVirtualThread(() -> {}).join();
    }
}
