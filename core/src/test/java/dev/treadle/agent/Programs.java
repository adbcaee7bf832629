package dev.treadle.agent;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;

/** What the programs of the agent's tests share. Like an unchanged application, it uses only the JDK. */
final class Programs {
    private Programs() {}

    static <T> T onVirtualThread(Callable<T> task) throws Exception {
        var result = new FutureTask<>(task);
        Thread.startVirtualThread(result);
        return result.get();
    }

    /** Tells who runs the calling virtual thread, whose description ends with its carrier's name. */
    static String scheduler() {
        String description = Thread.currentThread().toString();
        if (description.matches(".*@.*-M\\d+")) return "treadle";
        return description.contains("@ForkJoinPool") ? "jdk" : description;
    }

    /** Waits for the control socket under {@code base}, with calls that initialize nothing. */
    static void awaitSocket(String base) throws InterruptedException {
        while (true) {
            for (File entry : new File(base).listFiles()) {
                if (entry.isDirectory() && entry.list().length > 0) return;
            }
            Thread.sleep(10);
        }
    }

    static byte[] bytesOf(Class<?> type) throws IOException {
        try (InputStream in = type.getResourceAsStream("/" + type.getName().replace('.', '/') + ".class")) {
            return in.readAllBytes();
        }
    }

    /** Writes the jar of an agent whose class is on the class path already. */
    static Path agentJar(Path directory, Class<?> agent) throws IOException {
        var manifest = new Manifest();
        Map.of(
                        "Manifest-Version",
                        "1.0",
                        "Premain-Class",
                        agent.getName(),
                        "Agent-Class",
                        agent.getName(),
                        "Can-Retransform-Classes",
                        "true")
                .forEach(manifest.getMainAttributes()::putValue);
        Path jar = directory.resolve("other-agent.jar");
        new JarOutputStream(Files.newOutputStream(jar), manifest).close();
        return jar;
    }
}
