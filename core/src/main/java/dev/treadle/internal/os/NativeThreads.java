package dev.treadle.internal.os;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.treadle.internal.jdk.JdkThreads;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** Finds threads that native code started. Such a thread may call back, and the JVM does not know of it until then. */
public final class NativeThreads {
    private static final Path TASKS = Path.of("/proc/self/task");

    private NativeThreads() {}

    /** Tells whether Linux lists more threads than the JVM's own and those known. In doubt it says yes. */
    public static boolean existBeyond(Thread[] known) {
        if (!Files.isDirectory(TASKS)) return false;
        try (Stream<Path> listing = Files.list(TASKS)) {
            List<Path> tasks = listing.toList();
            long unexplained = -1; // The launcher's first thread only waits for the JVM to end.
            for (Path task : tasks) {
                String name = Files.readString(task.resolve("comm"), ISO_8859_1).strip();
                if (!JdkThreads.isHidden(name)) unexplained++;
            }
            return unexplained
                    > Arrays.stream(known)
                            .filter(one -> !JdkThreads.isHidden(one.getName()))
                            .count();
        } catch (IOException changing) {
            return true;
        }
    }
}
