package dev.treadle.junit;

import dev.treadle.junit.SeedProvider.Seed;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.DynamicTestInvocationContext;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ExtensionContext.Namespace;
import org.junit.jupiter.api.extension.InvocationInterceptor;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;
import org.junit.jupiter.api.extension.ReflectiveInvocationContext;
import org.junit.platform.commons.support.AnnotationSupport;
import org.opentest4j.TestAbortedException;

/** Plays a test's methods on the {@link Stage} that the nearest of the kit's annotations asks for. */
final class KitExtension implements InvocationInterceptor, AfterEachCallback, ParameterResolver {
    static final Namespace NAMESPACE = Namespace.create(KitExtension.class);

    static Explorer limits(long maxSteps, long timeLimitMillis, long patienceMillis) {
        return new Explorer()
                .maxSteps(maxSteps)
                .timeLimit(Duration.ofMillis(timeLimitMillis))
                .patience(Duration.ofMillis(patienceMillis));
    }

    @Override
    public void interceptBeforeEachMethod(
            Invocation<@Nullable Void> invocation, ReflectiveInvocationContext<Method> method, ExtensionContext context)
            throws Throwable {
        play(invocation, context);
    }

    @Override
    public void interceptTestMethod(
            Invocation<@Nullable Void> invocation, ReflectiveInvocationContext<Method> method, ExtensionContext context)
            throws Throwable {
        play(invocation, context);
    }

    @Override
    public void interceptTestTemplateMethod(
            Invocation<@Nullable Void> invocation, ReflectiveInvocationContext<Method> method, ExtensionContext context)
            throws Throwable {
        play(invocation, context);
    }

    /** A factory's tests share its set-up and tear-down, and so take turns on its stage. */
    @Override
    public void interceptDynamicTest(
            Invocation<@Nullable Void> invocation, DynamicTestInvocationContext test, ExtensionContext context)
            throws Throwable {
        ExtensionContext factory = context;
        while (factory.getTestMethod().isEmpty()) factory = factory.getParent().orElseThrow();
        synchronized (factory) {
            play(invocation, factory);
        }
    }

    @Override
    public void interceptAfterEachMethod(
            Invocation<@Nullable Void> invocation, ReflectiveInvocationContext<Method> method, ExtensionContext context)
            throws Throwable {
        play(invocation, context);
    }

    @Override
    public void afterEach(ExtensionContext context) {
        Stage stage = context.getStore(NAMESPACE).remove(Stage.class, Stage.class);
        if (stage != null) stage.finish();
    }

    @Override
    public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
        return parameter.getParameter().getType() == InstantSource.class
                && parameter.getDeclaringExecutable() instanceof Method
                && context.getTestMethod().isPresent();
    }

    @Override
    public InstantSource resolveParameter(ParameterContext parameter, ExtensionContext context) {
        return stage(context) instanceof BubbleStage bubble ? bubble.clock() : InstantSource.system();
    }

    private static void play(Invocation<@Nullable Void> invocation, ExtensionContext context) throws Throwable {
        Stage stage = stage(context);
        Throwable thrown = stage.play(invocation::proceed);
        if (thrown == null) return;
        if (!(stage instanceof BubbleStage bubble) || thrown instanceof TestAbortedException) throw thrown;
        throw seed(context) != null ? bubble.explain(thrown) : bubble.annotate(thrown);
    }

    /** The tear-down of a test that got stuck has a new stage, where it cannot hang either. */
    private static Stage stage(ExtensionContext context) {
        Stage stage = context.getStore(NAMESPACE).get(Stage.class, Stage.class);
        if (stage != null && !stage.isOver()) return stage;
        stage = open(context);
        context.getStore(NAMESPACE).put(Stage.class, stage);
        return stage;
    }

    private static @Nullable Seed seed(ExtensionContext context) {
        return context.getStore(NAMESPACE).get(Seed.class, Seed.class);
    }

    private static Stage open(ExtensionContext test) {
        Seed seed = seed(test);
        if (seed != null) return seed.open(test);
        for (ExtensionContext at = test; ; at = at.getParent().orElseThrow()) {
            Optional<AnnotatedElement> element = at.getElement();
            // A bubble looks for leaks too.
            VirtualTime virtual =
                    AnnotationSupport.findAnnotation(element, VirtualTime.class).orElse(null);
            if (virtual != null) {
                Explorer options = limits(virtual.maxSteps(), virtual.timeLimitMillis(), virtual.patienceMillis());
                return new BubbleStage(options, Bubble.SEED, null);
            }
            NoLeaks real =
                    AnnotationSupport.findAnnotation(element, NoLeaks.class).orElse(null);
            if (real != null) return new RealStage(Duration.ofMillis(real.patienceMillis()));
        }
    }
}
