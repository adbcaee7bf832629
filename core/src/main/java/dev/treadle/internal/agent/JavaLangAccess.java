package dev.treadle.internal.agent;

import dev.treadle.internal.jdk.OwnJar;
import dev.treadle.internal.jdk.PrivateModule;
import java.lang.instrument.Instrumentation;
import java.lang.invoke.MethodHandles.Lookup;
import java.util.Map;
import java.util.Set;

/** Does what {@code --add-opens java.base/java.lang} would. */
final class JavaLangAccess {
    private JavaLangAccess() {}

    static void grant(Module module, Instrumentation instrumentation) {
        instrumentation.redefineModule(
                Thread.class.getModule(), Set.of(), Map.of(), Map.of("java.lang", Set.of(module)), Set.of(), Map.of());
    }

    /** Returns a lookup with that access in a module of its own, since the agent shares the application's module. */
    static Lookup privateLookup(Instrumentation instrumentation) {
        var module = new PrivateModule<>(Lookup.class);
        grant(module.getUnnamedModule(), instrumentation);
        try {
            return module.run(OwnJar.read("dev/treadle/internal/agent/LookupKey.class"));
        } catch (ClassNotFoundException e) {
            throw new AssertionError(e);
        }
    }
}
