package dev.treadle.junit;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.Extension;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.TestTemplateInvocationContext;
import org.junit.jupiter.api.extension.TestTemplateInvocationContextProvider;
import org.junit.jupiter.api.extension.TestWatcher;
import org.junit.platform.commons.support.AnnotationSupport;

/** Turns {@link Explore} into one invocation for each seed. */
final class SeedProvider implements TestTemplateInvocationContextProvider {
    @Override
    public boolean supportsTestTemplate(ExtensionContext context) {
        return AnnotationSupport.isAnnotated(context.getTestMethod(), Explore.class);
    }

    @Override
    public Stream<TestTemplateInvocationContext> provideTestTemplateInvocationContexts(ExtensionContext context) {
        Explore explore = AnnotationSupport.findAnnotation(context.getTestMethod(), Explore.class)
                .orElseThrow();
        Explorer options = KitExtension.limits(explore.maxSteps(), explore.timeLimitMillis(), explore.patienceMillis())
                .seeds(explore.seeds())
                .strategy(explore.strategy())
                .packages(explore.packages())
                .maxStall(Duration.ofMillis(explore.maxStallMillis()));
        LongStream seeds = explore.replay() != 0 ? LongStream.of(explore.replay()) : options.chosenSeeds();
        var ended = new AtomicBoolean();
        return seeds.takeWhile(_ -> !ended.get()).mapToObj(seed -> new Seed(options, seed, ended));
    }

    /** One invocation. JUnit asks for the next only after it, unless it runs them in parallel. */
    record Seed(Explorer options, long seed, AtomicBoolean ended)
            implements TestTemplateInvocationContext, BeforeEachCallback, TestWatcher {
        @Override
        public String getDisplayName(int invocationIndex) {
            return "seed " + seed;
        }

        @Override
        public List<Extension> getAdditionalExtensions() {
            return List.of(this);
        }

        @Override
        public void beforeEach(ExtensionContext context) {
            context.getStore(KitExtension.NAMESPACE).put(Seed.class, this);
        }

        @Override
        public void testFailed(ExtensionContext context, @Nullable Throwable cause) {
            ended.set(true);
        }

        BubbleStage open(ExtensionContext context) {
            String command = ReplayCommand.of(context.getRequiredTestClass(), context.getRequiredTestMethod(), seed);
            return new BubbleStage(options, seed, "@Explore(replay = " + seed + "), or " + command);
        }
    }
}
