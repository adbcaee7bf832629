package dev.treadle.agent;

import static dev.treadle.agent.Programs.onVirtualThread;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.Go;
import dev.treadle.internal.jdk.MainGoroutine;
import dev.treadle.testing.ChildJvm;
import java.io.File;
import java.lang.reflect.InaccessibleObjectException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;
import java.util.spi.ToolProvider;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Under the agent every virtual thread is a goroutine, whoever starts it and however Treadle is packaged. */
class AdoptionIT {
    @Test
    void everyWayToStartAVirtualThreadGivesAGoroutine() throws Exception {
        assertThat(ChildJvm.agent().run(Starts.class).successfulOut().lines())
                .hasSize(5)
                .containsOnly("treadle");
    }

    static final class Starts {
        static void main() throws Exception {
            System.out.println(onVirtualThread(Programs::scheduler));
            System.out.println(onVirtualThread(() -> onVirtualThread(Programs::scheduler)));
            System.out.println(ForkJoinPool.commonPool()
                    .submit(() -> onVirtualThread(Programs::scheduler))
                    .get());
            try (var executor = Executors.newVirtualThreadPerTaskExecutor()) {
                System.out.println(executor.submit(Programs::scheduler).get());
            }
            var result = new FutureTask<>(Programs::scheduler);
            Thread.ofVirtual().name("named-", 0).factory().newThread(result).start();
            System.out.println(result.get());
        }
    }

    @Test
    void adoptedThreadsAreCountedAndNothingIsOpenedToTheApplication() throws Exception {
        assertThat(ChildJvm.agent().run(Counts.class).successfulOut().lines()).containsExactly("100", "closed");
    }

    static final class Counts {
        static void main() throws Exception {
            int before = Go.numGoroutine();
            var started = new CountDownLatch(100);
            for (int i = 0; i < 100; i++) {
                Thread.startVirtualThread(() -> {
                    started.countDown();
                    while (true) LockSupport.park();
                });
            }
            started.await();
            System.out.println(Go.numGoroutine() - before);
            try {
                String.class.getDeclaredField("value").setAccessible(true);
            } catch (InaccessibleObjectException e) {
                System.out.println("closed");
            }
        }
    }

    @Test
    void onlyTheMainGoroutineStartsThreadsAsMainDoes() throws Exception {
        assertThat(ChildJvm.agent().run(Daemons.class).successfulOut().lines())
                .containsExactly("false main", "true main", "true VirtualThreads");
    }

    static final class Daemons {
        static void main() throws Exception {
            onVirtualThread(() -> {
                MainGoroutine.mark();
                print(new Thread(() -> {}));
                print(Thread.ofPlatform().daemon().unstarted(() -> {}));
                print(onVirtualThread(() -> new Thread(() -> {})));
                return true;
            });
        }

        private static void print(Thread thread) {
            System.out.println(thread.isDaemon() + " " + thread.getThreadGroup().getName());
        }
    }

    @Test
    void aCopyOfTreadleInAnIsolatedLoaderNeedsNoFlag() throws Exception {
        assertThat(ChildJvm.agent()
                        .flags("-Dtreadle.maxProcs=1", "-Dtreadle.maxDetached=0")
                        .run(Isolates.class, ChildJvm.treadleJar().toString())
                        .successfulOut())
                .isEqualToIgnoringNewLines("treadle");
    }

    static final class Isolates {
        static void main(String[] jar) throws Exception {
            URL tests = Isolates.class.getProtectionDomain().getCodeSource().getLocation();
            var loader = new URLClassLoader(new URL[] {Path.of(jar[0]).toUri().toURL(), tests}, null);
            loader.loadClass(Bundled.class.getName())
                    .asSubclass(Runnable.class)
                    .getConstructor()
                    .newInstance()
                    .run();
        }
    }

    /** Ends only if its own copy of Treadle preempts the loop. */
    public static final class Bundled implements Runnable {
        private volatile boolean looping;

        @Override
        public void run() {
            Go.go(() -> {
                while (true) looping = true;
            });
            while (!looping) Thread.onSpinWait();
            Go.go(() -> System.out.println(Programs.scheduler())).join();
        }
    }

    @Test
    void aNamedModuleIsAdoptedAndPreempted(@TempDir Path directory) throws Exception {
        Path descriptor =
                Files.writeString(directory.resolve("module-info.java"), "module app { requires dev.treadle; }");
        Path source = Files.writeString(directory.resolve("Main.java"), """
                package app;

                public class Main {
                    static volatile boolean looping;

                    public static void main(String[] args) {
                        Thread.startVirtualThread(() -> { while (true) looping = true; });
                        while (!looping) Thread.onSpinWait();
                        dev.treadle.Go.go(() -> System.out.print(dev.treadle.Go.class.getModule())).join();
                    }
                }
                """);
        String jar = ChildJvm.treadleJar().toString();
        String classes = directory.resolve("classes").toString();
        URL annotations = Nullable.class.getProtectionDomain().getCodeSource().getLocation();
        String modules = jar + File.pathSeparator + Path.of(annotations.toURI());
        String[] compile = {"-p", modules, "-d", classes, descriptor.toString(), source.toString()};
        assertThat(ToolProvider.findFirst("javac").orElseThrow().run(System.out, System.err, compile))
                .isZero();

        var command = new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-javaagent:" + jar,
                "-Dtreadle.maxProcs=1",
                "-Dtreadle.maxDetached=0",
                "--module-path=" + jar + File.pathSeparator + classes,
                "--module=app/app.Main");
        try (var child = new ChildJvm.Running(command)) {
            assertThat(child.await().successfulOut()).isEqualTo("module dev.treadle");
        }
    }
}
