package dev.treadle.stress;

import static dev.treadle.stress.Activity.expect;

import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.security.ProtectionDomain;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** A second agent beside Treadle's, which retransforms classes while they are in use, as monitoring agents do. */
public final class StressAgent {
    private static volatile @Nullable Instrumentation instrumentation;

    private StressAgent() {}

    /** Called by the launcher, which the jar's manifest tells to. */
    public static void agentmain(String options, Instrumentation given) {
        instrumentation = given;
    }

    static void retransform(Class<?> type) throws UnmodifiableClassException {
        Instrumentation agent = instrumentation;
        if (agent == null)
            throw new IllegalStateException("the soak's agent is missing. Start it with treadle stress.");
        var seen = new AtomicInteger();
        var transformer = new ClassFileTransformer() {
            @Override
            public byte @Nullable [] transform(
                    ClassLoader loader,
                    String name,
                    @Nullable Class<?> redefined,
                    ProtectionDomain domain,
                    byte[] bytes) {
                if (!type.equals(redefined)) return null;
                seen.incrementAndGet();
                return bytes.clone();
            }
        };
        agent.addTransformer(transformer, true);
        try {
            agent.retransformClasses(type);
        } finally {
            agent.removeTransformer(transformer);
        }
        expect(seen.get(), 1, "the count of transformations");
    }
}
