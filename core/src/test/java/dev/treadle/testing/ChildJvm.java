package dev.treadle.testing;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Runs a class of the tests in a JVM of its own. The agent's form needs the jar, so use it from an {@code *IT}. */
public final class ChildJvm {
    private static final int LIMIT_SECONDS = Integer.getInteger("childLimitSeconds", 120);
    private static final Path JDK_TOOLS = Path.of(System.getProperty("java.home"), "bin");

    private final List<String> wrapper = new ArrayList<>();
    private final List<String> flags = new ArrayList<>(List.of("-Ddev.treadle.invariants=true"));
    private final Map<String, String> environment = new HashMap<>();

    /** How a child ended, and what it printed. */
    public record Result(int status, String out, String err) {
        /** Returns the standard output, and fails the test unless the child exited with 0. */
        public String successfulOut() {
            if (status != 0) throw new AssertionError("exit status " + status + "\n" + out + err);
            return out;
        }
    }

    private ChildJvm() {}

    /** Returns a JVM with no flag of Treadle's. */
    public static ChildJvm stock() {
        return new ChildJvm();
    }

    public static ChildJvm library() {
        return stock().flags("--add-opens", "java.base/java.lang=ALL-UNNAMED");
    }

    public static ChildJvm agent() {
        return stock().flags("-javaagent:" + treadleJar());
    }

    public static Path treadleJar() {
        return Path.of("..", "core", "target", "treadle.jar").toAbsolutePath().normalize();
    }

    public ChildJvm flags(String... more) {
        flags.addAll(List.of(more));
        return this;
    }

    /** Has a program such as {@code unshare} start the JVM, whose command line follows these words. */
    public ChildJvm under(String... words) {
        wrapper.addAll(List.of(words));
        return this;
    }

    public ChildJvm env(String name, String value) {
        environment.put(name, value);
        return this;
    }

    public Result run(Class<?> main, String... args) throws IOException, InterruptedException {
        try (Running child = start(main, args)) {
            return child.await();
        }
    }

    public Running start(Class<?> main, String... args) throws IOException {
        var command = new ArrayList<>(wrapper);
        command.add(JDK_TOOLS.resolve("java").toString());
        command.addAll(flags);
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), main.getName()));
        command.addAll(List.of(args));
        var builder = new ProcessBuilder(command);
        builder.environment().keySet().removeAll(List.of("GOMAXPROCS", "GODEBUG"));
        builder.environment().putAll(environment);
        return new Running(builder);
    }

    /** Any child process, with its output kept. Closing it ends the process. */
    public static final class Running implements AutoCloseable {
        private final Path out = Files.createTempFile("treadle-test", ".out");
        private final Path err = Files.createTempFile("treadle-test", ".err");
        private final Process process;

        public Running(ProcessBuilder builder) throws IOException {
            process = builder.redirectOutput(out.toFile())
                    .redirectError(err.toFile())
                    .start();
        }

        public Process process() {
            return process;
        }

        public String out() throws IOException {
            return Files.readString(out);
        }

        public String err() throws IOException {
            return Files.readString(err);
        }

        /** Waits until the child has printed {@code text} on either stream. */
        public void awaitOutput(String text) throws IOException, InterruptedException {
            long deadline = System.nanoTime() + SECONDS.toNanos(LIMIT_SECONDS);
            while (true) {
                boolean canPrint = process.isAlive() && System.nanoTime() - deadline < 0;
                if (out().contains(text) || err().contains(text)) return;
                if (!canPrint) throw stuck("never printed " + text);
                Thread.sleep(10);
            }
        }

        public Result await() throws IOException, InterruptedException {
            if (!process.waitFor(LIMIT_SECONDS, SECONDS)) throw stuck("did not end");
            return new Result(process.exitValue(), out(), err());
        }

        /** Sends a signal by its name, such as {@code STOP}. */
        public void signal(String name) throws IOException, InterruptedException {
            new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid())
                    .start()
                    .waitFor();
        }

        private AssertionError stuck(String what) throws IOException, InterruptedException {
            if (process.isAlive()) {
                signal("QUIT"); // The JVM prints its threads.
                process.waitFor(2, SECONDS);
            }
            return new AssertionError("The child " + what + "\n" + err() + out());
        }

        @Override
        public void close() throws IOException {
            process.descendants().forEach(ProcessHandle::destroyForcibly);
            process.destroyForcibly().onExit().join();
            Files.delete(out);
            Files.delete(err);
        }
    }
}
