import { useEffect, useRef, useState } from 'preact/hooks';
import { ignoreError } from '../../async/promises.ts';
import { useDashboardStore } from '../dashboard-store.ts';

/**
 * Loads screenshot `id` while it is in the viewport. The bytes come over RPC, because VS Code keeps a copy of every
 * file that a webview loads by URI in Cache Storage, where it would outlive the lease.
 */
export function ScreenshotImage({ id, alt, onClick }: { id: string; alt: string; onClick?: () => void }) {
  const store = useDashboardStore();
  const imageRef = useRef<HTMLImageElement>(null);
  const [isVisible, setVisible] = useState(false);
  const [base64, setBase64] = useState<string>();

  useEffect(() => {
    const observer = new IntersectionObserver((entries) => setVisible(!!entries.at(-1)?.isIntersecting));
    if (imageRef.current) observer.observe(imageRef.current);
    return () => observer.disconnect();
  }, []);

  useEffect(() => {
    // The request fails if the screenshot was deleted, and the next update then removes this image.
    if (isVisible) store.callHost('readScreenshot', id).then(setBase64, ignoreError);
    else setBase64(undefined);
  }, [id, isVisible]);

  const dataUrl = base64 && `data:image/png;base64,${base64}`;
  return <img ref={imageRef} src={dataUrl} alt={alt} decoding="async" onClick={onClick} />;
}
