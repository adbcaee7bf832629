package dev.treadle.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

/** Programs that know nothing of Treadle, and end only if tasks that hold their threads cannot hold the others up. */
final class Faults {
    static final int TASKS = 12;

    private static final ExecutorService VIRTUAL = Executors.newVirtualThreadPerTaskExecutor();
    private static final CountDownLatch ARRIVED = new CountDownLatch(TASKS);
    private static final CountDownLatch TABLE_FETCHED = new CountDownLatch(1);

    private Faults() {}

    static void main(String[] args) throws Exception {
        IO.println(
                switch (args[0]) {
                    case "loops" -> relayBetweenLoops();
                    case "initializer" -> waitForInitializer();
                    default -> readFromPipes(Path.of(args[1]));
                });
    }

    /** Each loop spins until its turn, three times round, and the first turn comes from a sleeper. */
    private static int relayBetweenLoops() throws Exception {
        var turn = new AtomicInteger(-1);
        var ids = new AtomicInteger();
        Callable<Integer> loop = () -> {
            int id = ids.getAndIncrement();
            for (int lap = 0; lap < 3; lap++) {
                while (turn.get() != lap * TASKS + id) {}
                turn.incrementAndGet();
            }
            return 1;
        };
        return runAll(loop, () -> turn.incrementAndGet());
    }

    private static int waitForInitializer() throws Exception {
        return runAll(() -> Table.SIZE, () -> {
            TABLE_FETCHED.countDown();
            return 0;
        });
    }

    /** Opening a named pipe blocks in the kernel until its other end is opened. */
    private static int readFromPipes(Path directory) throws Exception {
        for (int i = 0; i < TASKS; i++) {
            if (new ProcessBuilder("mkfifo", directory.resolve("pipe" + i).toString())
                            .start()
                            .waitFor()
                    != 0) {
                throw new IOException("mkfifo failed");
            }
        }
        var ids = new AtomicInteger();
        Callable<Integer> reader = () -> {
            try (var in = Files.newInputStream(directory.resolve("pipe" + ids.getAndIncrement()))) {
                return in.read();
            }
        };
        return runAll(reader, () -> {
            for (int i = 0; i < TASKS; i++) Files.write(directory.resolve("pipe" + i), new byte[] {1});
            return 0;
        });
    }

    /** Starts the tasks, frees them from a sleeper once all have begun, and sums their results. */
    private static int runAll(Callable<Integer> task, Callable<Integer> free) throws Exception {
        var results = IntStream.range(0, TASKS)
                .mapToObj(_ -> VIRTUAL.submit(() -> {
                    ARRIVED.countDown();
                    return task.call();
                }))
                .toList();
        Future<Integer> sleeper = VIRTUAL.submit(() -> {
            ARRIVED.await();
            Thread.sleep(5);
            return free.call();
        });
        sleeper.get();
        int sum = 0;
        for (Future<Integer> result : results) sum += result.get();
        return sum;
    }

    private static final class Table {
        static final int SIZE = fetch();

        private static int fetch() {
            try {
                TABLE_FETCHED.await();
                return 1;
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
        }
    }
}
