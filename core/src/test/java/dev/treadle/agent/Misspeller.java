package dev.treadle.agent;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.nio.file.Path;
import java.security.ProtectionDomain;

/** An agent that stands in for a JDK whose internals differ, by misspelling names in Treadle's classes. */
public final class Misspeller {
    private Misspeller() {}

    /** Returns the JVM's flag. Each name is {@code CLASS:NAME}. */
    public static String flag(Path directory, String... names) throws IOException {
        return "-javaagent:" + Programs.agentJar(directory, Misspeller.class) + "=" + String.join(",", names);
    }

    public static void premain(String arguments, Instrumentation instrumentation) {
        for (String name : arguments.split(",", -1)) misspell(name.split(":", 2), instrumentation);
    }

    private static void misspell(String[] words, Instrumentation instrumentation) {
        String target = "/" + words[0];
        String wrong = words[1].substring(0, words[1].length() - 1) + "X";
        instrumentation.addTransformer(new ClassFileTransformer() {
            @Override
            public byte[] transform(
                    ClassLoader loader, String name, Class<?> redefined, ProtectionDomain domain, byte[] bytes) {
                if (name == null || !name.startsWith("dev/treadle/") || !name.endsWith(target)) return null;
                return new String(bytes, ISO_8859_1).replace(words[1], wrong).getBytes(ISO_8859_1);
            }
        });
    }
}
