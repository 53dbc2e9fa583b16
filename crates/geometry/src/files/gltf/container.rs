//! The GLB container: a header, a chunk of JSON, and optionally a chunk of binary data.

pub(super) struct Chunks<'a> {
    pub json: &'a [u8],
    pub binary: Option<&'a [u8]>,
}

fn word(bytes: &[u8], at: usize) -> Option<usize> {
    Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize)
}

/// Chunks of other types are ignored, as the format requires.
pub(super) fn split(bytes: &[u8]) -> Result<Chunks<'_>, String> {
    let mut rest = word(bytes, 8)
        .and_then(|length| bytes.get(12..length))
        .ok_or("the file is truncated: it does not have the length that its header gives")?;
    if let Some(version) = word(bytes, 4).filter(|&version| version != 2) {
        return Err(format!("it is GLB version {version}, and only version 2 is supported"));
    }
    let (mut json, mut binary) = (None, None);
    while rest.len() >= 8 && binary.is_none() {
        let (data, after) = word(rest, 0)
            .and_then(|length| rest[8..].split_at_checked(length))
            .ok_or("it is not a valid GLB file: a chunk runs past the end")?;
        match &rest[4..8] {
            b"JSON" => json = json.or(Some(data)),
            b"BIN\0" => binary = Some(data),
            _ => {}
        }
        rest = after;
    }
    Ok(Chunks { json: json.ok_or("it is not a valid GLB file: it has no JSON chunk")?, binary })
}
