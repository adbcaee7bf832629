package dev.treadle.cli;

import dev.treadle.Go;
import java.lang.management.ManagementFactory;
import java.util.List;

/** The user's program in {@link RunIT}. Its first argument says what to do. */
final class Probe {
    private static final Thread INITIALIZER = Thread.currentThread();

    private Probe() {}

    static void main(String[] args) throws Exception {
        Thread self = Thread.currentThread();
        switch (args[0]) {
            case "thread" -> IO.println(self.getName() + " " + self.isVirtual() + " " + self.equals(INITIALIZER));
            case "nextGoroutine" ->
                IO.println(Go.numGoroutine() + " " + Go.go(() -> {}).id());
            case "flags" -> IO.println(ManagementFactory.getRuntimeMXBean().getInputArguments());
            case "echo" -> {
                IO.println(List.of(args) + " " + IO.readln());
                System.exit(7);
            }
            case "wait" -> {
                Runtime.getRuntime().addShutdownHook(new Thread(() -> IO.println("hook")));
                IO.println("pid " + ProcessHandle.current().pid() + ".");
                Thread.sleep(Long.MAX_VALUE);
            }
            case "handler" -> {
                self.setUncaughtExceptionHandler((thread, e) -> IO.println(thread.getName() + " " + e.getMessage()));
                throw new IllegalStateException("handled");
            }
            case "outlive" -> {
                Thread.startVirtualThread(() -> pause(Long.MAX_VALUE));
                new Thread(() -> {
                            pause(300);
                            IO.println("daemon " + Thread.currentThread().isDaemon());
                        })
                        .start();
                throw new IllegalStateException("main ends first");
            }
            default -> throw new Exception("outer", new IllegalStateException("inner"));
        }
    }

    private static void pause(long millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    static final class BadInitializer {
        static final int NUMBER = Integer.parseInt("x");

        private BadInitializer() {}

        static void main() {
            IO.println(NUMBER);
        }
    }
}
