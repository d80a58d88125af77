//! A tiny PDF writer, for tests and the demo's shops.

/// Writes one page in Helvetica, A4 unless the text needs more. A piece is `(x, y, size, text)` in
/// points, with `y` counted **up** from the bottom edge. Text is limited to Windows-1252.
pub fn write(pieces: &[(f32, f32, f32, &str)]) -> Vec<u8> {
    let (mut width, mut height) = (595f32, 842f32);
    let mut content = String::new();
    for &(x, y, size, text) in pieces {
        let bytes = encoding_rs::WINDOWS_1252.encode(text).0;
        let hex: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
        content += &format!("BT /F1 {size} Tf {x} {y} Td <{hex}> Tj ET\n");
        width = width.max(x + 0.55 * size * bytes.len() as f32);
        height = height.max(y + size);
    }
    assemble(&[
        "<< /Type /Catalog /Pages 2 0 R >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        &format!(
            "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 {width} {height}] /Contents 4 0 R \
             /Resources << /Font << /F1 5 0 R >> >> >>"
        ),
        &format!("<< /Length {} >>\nstream\n{content}\nendstream", content.len()),
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
    ])
}

/// Numbers the objects from 1 and adds the header and index. The first must be the catalog.
pub fn assemble(objects: &[&str]) -> Vec<u8> {
    let count = objects.len() + 1;
    let mut file = String::from("%PDF-1.4\n");
    let mut index = format!("xref\n0 {count}\n0000000000 65535 f \n");
    for (number, object) in (1..).zip(objects) {
        index += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    format!("{file}{index}trailer\n<< /Size {count} /Root 1 0 R >>\nstartxref\n{}\n%%EOF\n", file.len())
        .into_bytes()
}
