package dev.treadle.bench;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Stream;

/** A running peer. It reads "step size", does that step, and answers "nanoseconds result..."; in between it is idle. */
final class PeerProcess implements AutoCloseable {
    private static final Duration STUCK_AFTER = Duration.ofMinutes(5);
    private static final String ENDED = "";

    private final long startedAt;
    private final Process process;
    private final BlockingQueue<String> answers = new LinkedBlockingQueue<>();

    /** What a step took and gave. The CPU time is the whole process's, collector and compiler included. */
    record Answer(long wallNanos, long cpuNanos, List<Long> results) {
        long result() {
            return result(0);
        }

        long result(int index) {
            return results.get(index);
        }
    }

    PeerProcess(List<String> command) throws IOException {
        var builder = new ProcessBuilder(command).redirectError(Redirect.INHERIT);
        builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
        startedAt = System.nanoTime();
        process = builder.start();
        Thread.ofPlatform().daemon().start(this::readAnswers);
    }

    Answer ask(String step, int size) throws IOException, InterruptedException {
        return ask(step, size, STUCK_AFTER)
                .orElseThrow(() -> new BenchException(step + " is stuck after " + STUCK_AFTER.toSeconds() + " s"));
    }

    /** Returns nothing if the peer has not answered in time, after which it can only be closed. */
    Optional<Answer> ask(String step, int size, Duration patience) throws IOException, InterruptedException {
        long cpuBefore = cpuNanos();
        process.outputWriter().append(step + " " + size + "\n").flush();
        String line = answers.poll(patience.toNanos(), NANOSECONDS);
        if (line == null) return Optional.empty();
        if (line.equals(ENDED)) throw new BenchException("it exited with " + process.waitFor() + " during " + step);
        List<Long> numbers = Stream.of(line.split(" ")).map(Long::valueOf).toList();
        return Optional.of(new Answer(numbers.getFirst(), cpuNanos() - cpuBefore, numbers.subList(1, numbers.size())));
    }

    /** Does a step whose right result is known. */
    Answer check(String step, int size, long expected) throws IOException, InterruptedException {
        Answer answer = ask(step, size);
        if (answer.result() != expected) {
            throw new BenchException(step + " gave " + answer.result() + ", but the right result is " + expected);
        }
        return answer;
    }

    /** Waits for a program that ends by itself, and returns the nanoseconds since it was launched. */
    long awaitExit() throws InterruptedException {
        if (!process.waitFor(STUCK_AFTER)) throw new BenchException("it is stuck");
        if (process.exitValue() != 0) throw new BenchException("it exited with " + process.exitValue());
        return System.nanoTime() - startedAt;
    }

    long pid() {
        return process.pid();
    }

    long cpuNanos() {
        return CpuClock.read(process)
                .orElseThrow(() -> new BenchException("it has exited"))
                .toNanos();
    }

    @Override
    public void close() throws IOException {
        try {
            // The end of its input lets a profiler in the peer write its file.
            process.getOutputStream().close();
            process.waitFor(Duration.ofSeconds(3));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            process.destroyForcibly().onExit().join();
        }
    }

    private void readAnswers() {
        try {
            var reader = process.inputReader();
            for (String line = reader.readLine(); line != null; line = reader.readLine()) {
                if (line.matches("\\d+( -?\\d+)+")) answers.add(line);
                else System.err.println(line); // The JVM logs on stdout.
            }
        } catch (IOException closed) {
            // close() has closed the stream.
        }
        answers.add(ENDED);
    }
}
